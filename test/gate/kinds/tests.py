"""Edits to data tests and unit tests, and edits that they catch."""

from gate.files import Edit, append, replace, write
from gate.kinds.kind import FAILS, HARMLESS, REWRITE, Kind
from gate.kinds.sql import amount


def singular(condition: str, severity: str = "error") -> Edit:
    select = f"select * from {{{{ ref('orders') }}}} where {condition}"
    return write("tests/odd_orders.sql", f"{{{{ config(severity='{severity}') }}}}\n{select}")


def unit_test(fees: float) -> Edit:
    given = "[{input: ref('stg_orders'), rows: [{amount: 100}]}]"
    expect = f'{{format: csv, rows: "fees\\n{fees:.2f}"}}'
    return write(
        "models/unit.yml",
        f"unit_tests: [{{name: fees, model: revenue_daily, given: {given}, expect: {expect}}}]",
    )


FAILING = Kind(FAILS, "test-added-that-fails", [singular("amount > 50")])

KINDS = [
    FAILING,
    Kind(REWRITE, "test-added", [singular("amount < 0")]),
    Kind(REWRITE, "test-mended", [singular("amount < 0")], after=FAILING),
    Kind(REWRITE, "test-that-warns", [singular("amount > 50", "warn")]),
    Kind(REWRITE, "test-removed", [replace("marts.yml", "        data_tests: [unique]\n", "")]),
    Kind(REWRITE, "test-macro-equal", [replace("at_least", "select *", "select 1")]),
    Kind(
        HARMLESS,
        "test-stores-failures",
        [singular("amount < 0"), append("odd_orders", "{{ config(store_failures=true) }}")],
    ),
    Kind(HARMLESS, "unit-test-added", [unit_test(3)], needs_dbt1=True),
    Kind(FAILS, "test-argument", [replace("marts.yml", "bound: 0", "bound: 50")]),
    Kind(FAILS, "test-macro", [replace("at_least", "} < {", "} > {")]),
    Kind(
        FAILS,
        "test-overridden",
        [
            write(
                "macros/unique.sql",
                "{% test unique(model, column_name) %}select * from {{ model }}{% endtest %}",
            )
        ],
    ),
    Kind(FAILS, "test-turns-strict", [singular("amount > 50")], merged=[singular("amount > 50", "warn")]),
    Kind(
        FAILS,
        "test-var",
        [replace("dbt_project.yml", "vars:", "vars:\n  least: 50")],
        merged=[replace("marts.yml", "bound: 0", "bound: \"{{ var('least', 0) }}\"")],
    ),
    Kind(
        FAILS,
        "test-of-a-source",
        [append("sources.yml", "        columns: [{name: page, data_tests: [unique]}]")],
    ),
    Kind(FAILS, "test-downstream", [amount("amount - 50")]),
    Kind(
        FAILS,
        "warnings-turn-errors",
        [append("dbt_project.yml", "flags: {warn_error_options: {error: [LogTestResult]}}")],
        merged=[singular("amount > 50", "warn")],
        needs_dbt1=True,
    ),
    Kind(FAILS, "unit-test-that-fails", [unit_test(4)], needs_dbt1=True),
    Kind(
        FAILS,
        "unit-test-catches-an-edit",
        [replace("revenue_daily", "'sum(amount)'", "'sum(amount) filter (where order_id > 0)'")],
        merged=[unit_test(3)],
        needs_dbt1=True,
    ),
]
