"""The commands that print rows, on the example."""

import json
import os
from pathlib import Path

import pytest

from command.support import MODELS, MODIFIED, read, refusal, run, write
from harness.paths import EXAMPLE
from pg_dbt_state.extension import Rows
from pg_dbt_state.output import format_table

pytestmark = pytest.mark.usefixtures("shop")


def test_select() -> None:
    assert run(f"select --state prod {MODELS}").out == MODIFIED
    assert run(f"select --state=prod {MODELS} --exit-code", status=1).out == MODIFIED
    os.environ["DBT_STATE"] = "prod"
    assert run(f"select {MODELS}").out == MODIFIED


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        (
            "-s stg_events stg_orders --select country_codes --exclude stg_orders returns "
            "--resource-type model seed",
            "model.shop.stg_events seed.shop.country_codes",
        ),
        ("-s stg_orders --indirect-selection empty", "model.shop.stg_orders"),
        ("--state prod -s source_status:fresher --resource-types source", "source.shop.app.orders"),
        (f"-s result:error --run-results '{EXAMPLE}/pr/run_results.json'", "model.shop.stg_events"),
    ],
)
def test_select_options(options: str, ids: str) -> None:
    assert run(f"select {options} -o ids").out.split() == ids.split()


def test_selector_overrides_select_and_exclude() -> None:
    alone = run("select --state prod --selector slim_ci -o ids").out
    assert "model.shop.returns" in alone
    assert run("select --state prod -s stg_events --exclude returns --selector slim_ci -o ids").out == alone


def test_select_formats() -> None:
    line = "select --state prod -s state:new"
    assert "{new}" in run(line).out and run(line).out.endswith("(1 row)\n")
    [node] = run(f"{line} -o json").json
    assert (node["unique_id"], node["reasons"], node["via"]) == ("model.shop.returns", ["new"], None)
    terms = run("select --state prod -s state:modified,tag:layer/mart -o selector").out
    assert terms == "shop.marts.returns shop.marts.finance.revenue_daily\n"


def test_nothing_selected_stays_nothing() -> None:
    line = "select --state prod -s state:new,tag:layer/staging --exit-code"
    assert run(f"{line} -o ids").out == ""
    assert run(f"{line} -o json").json == []
    assert run(f"select -s {run(f'{line} -o selector').out} -o ids --exit-code").out == ""


def test_files_as_people_save_them() -> None:
    indented = json.dumps(read("prod/manifest.json"), indent=2, sort_keys=True)
    write("it's $(odd)/manifest.json", "\ufeff" + indented.replace("\n", "\r\n"))
    assert run(f'select --state "it\'s $(odd)/" {MODELS}').out == MODIFIED


def test_changes() -> None:
    changed = run("changes --state prod -o json --exit-code", status=1).json
    assert ("model.shop.returns", "added") in {(row["unique_id"], row["change"]) for row in changed}


def test_defer() -> None:
    line = "defer --state prod -s fct_orders --exit-code"
    assert {row["resolves_to"] for row in run(f"{line} --favor-state -o json").json} == {"prod"}
    problems = [row["problem"] for row in run(f"{line} -o json", status=1).json]
    assert "a leftover in the CI schema shadows prod" in problems


def test_drift() -> None:
    line = """drift --state prod --schema-map '{"shop.analytics": "nowhere"}' -o json"""
    assert "model.shop.fct_orders" in {row["unique_id"] for row in run(line).json}
    run(f"{line} --exit-code", status=1)


@pytest.mark.parametrize("line", ["changes", "select", "defer -s fct_orders"])
def test_tables_fit(line: str) -> None:
    os.environ["COLUMNS"] = "120"
    lines = run(f"{line} --state prod").out.splitlines()
    assert " | " in lines[0] and max(map(len, lines)) <= 120


@pytest.mark.parametrize("line", ["changes", "select", "defer -s fct_orders"])
def test_narrow_terminal(line: str) -> None:
    os.environ["COLUMNS"] = "60"
    lines = run(f"{line} --state prod").out.splitlines()
    # Only a name that is too long by itself sticks out, so that it can be copied.
    assert all(len(line) <= 60 or len(line.split()) == 1 for line in lines)


def test_text_wraps_and_no_id_does() -> None:
    rows = Rows(["unique_id", "note"], [{"unique_id": "model.shop.orders", "note": "several short words"}])
    os.environ["COLUMNS"] = "38"
    assert format_table(rows).splitlines()[2:4] == [
        " model.shop.orders | several short",
        "                   | words",
    ]
    os.environ["COLUMNS"] = "30"
    assert format_table(rows) == "unique_id: model.shop.orders\nnote: several short words\n\n(1 row)"


def test_table_layout() -> None:
    rows: list[dict[str, object]] = [
        {"id": "注文", "readers": list(range(5000)), "note": "a\x1bb"},
        {"id": "x", "readers": [], "note": None},
    ]
    assert format_table(Rows(["id", "readers", "note"], rows)).splitlines() == [
        " id   | readers             | note",
        "------+---------------------+--------",
        " 注文 | {0,1,2,+4,997 more} | a\\x1bb",
        " x    | {}                  |",
        "(2 rows)",
    ]


def test_check_tags() -> None:
    assert (
        "(0 rows)" in run(f"check-tags --allowed-csv '{EXAMPLE}/project/seeds/seed_tag_description.csv'").out
    )
    assert "(0 rows)" in run("check-tags --allowed-table analytics.seed_tag_description").out
    [tag] = run("check-tags -s stg_events --allowed layer/stagign schedule/hourly -o json", status=1).json
    assert (tag["tag"], tag["suggestion"]) == ("layer/staging", "layer/stagign")
    assert 'relation "nope" does not exist' in refusal("check-tags --allowed-table nope")
    assert "check-tags needs --allowed" in refusal("check-tags")


def test_tags_in_a_csv_file() -> None:
    write(
        "tags.csv",
        '\ufeffdescription,Tag_Name\r\n"One, ""two""\r\nthree", "layer/staging"\r\n\r\n,schedule/hourly',
    )
    run("check-tags -s stg_events --allowed-csv tags.csv")
    write("tags.csv", "tag_name\n")
    run("check-tags -s stg_events --allowed-csv tags.csv", status=1)
    write("tags.csv", "code\nx")
    assert "no column named tag_name" in refusal("check-tags --allowed-csv tags.csv")
    write("tags.csv", "about;tag_name\nx;y")
    assert 'which has ";" where "," is expected' in refusal("check-tags --allowed-csv tags.csv")


def test_tags_by_the_seeds_delimiter() -> None:
    manifest = read("target/manifest.json")
    manifest["nodes"]["seed.shop.seed_tag_description"]["config"]["delimiter"] = ";"
    write("target/manifest.json", manifest)
    file = Path("seeds/seed_tag_description.csv")
    write(str(file), "about;tag_name\none, two;layer/staging\n;schedule/hourly\n")
    run(f"check-tags -s stg_events --allowed-csv {file}")
