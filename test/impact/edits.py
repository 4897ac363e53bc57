"""A model as a row of steps, and the edits that a pull request makes to one."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from impact.steps import COLUMNS, INTEGERS, Step, Writer, random_step

# A word is only ever exchanged for another of its group, so most edits still run.
LOOKALIKES = [
    INTEGERS, ("1", "2", "3", "4"), ("+", "-", "*"), ("<", "<=", ">", ">=", "=", "<>"), ("and", "or"),
    ("inner", "left", "right", "full"), ("asc", "desc"), ("first", "last"), ("min", "max", "sum", "count"),
    ("union", "except", "intersect"), ("all", ""), ("distinct", ""), ("not", ""), ("rank", "dense_rank"),
    ("lag", "lead"), ("rows", "range", "groups"), ("rollup", "cube"), ("true", "false"),
    ("greatest", "least", "coalesce", "nullif"), ("lower", "upper"), ("int", "bigint"), ("x", "y", "s"),
    ("t", "u"), ("limit", "offset"),
    ("'x'", "'y'", "'k'", "'l'", "'z'"), ("1.0", "1.00"), ("v", "place"), ("f1", "f2"), ("depth", "breadth"),
]  # fmt: skip
TOKEN = re.compile(r"'\w'|\d+\.\d+|\w+|<[=>]|>=|(?<= )[-+*<>=](?= )")


@dataclass
class Model:
    parent: str
    steps: list[Step]
    uses_ctes: bool
    cte_prefix: str = "step"
    text_edit: Callable[[str], str] = str

    def sql(self) -> str:
        source, ctes = self.parent, []
        for number, step in enumerate(self.steps[:-1]):
            if self.uses_ctes:
                ctes.append(f"{self.cte_prefix}{number} as ({step.sql(source)})")
            source = f"{self.cte_prefix}{number}" if self.uses_ctes else f"({step.sql(source)})"
        return self.text_edit(("with " + ", ".join(ctes) + " " if ctes else "") + self.steps[-1].sql(source))


Edit = Callable[[Model, Writer], None]


def any_step(model: Model, write: Writer) -> Step:
    return write.random.choice(model.steps)


def neighbors(model: Model, write: Writer) -> tuple[Step, Step]:
    first = write.random.randrange(max(1, len(model.steps) - 1))
    pair = model.steps[first], model.steps[min(first + 1, len(model.steps) - 1)]
    return pair if write.random.random() < 0.5 else (pair[1], pair[0])


def change_a_word(model: Model, write: Writer) -> None:
    sql = model.sql()
    choices = [(token, group) for token in TOKEN.finditer(sql) for group in LOOKALIKES if token[0] in group]
    # By group first, or nearly every edit would be to the name of a column.
    group = write.random.choice(sorted({group for _, group in choices}))
    token = write.random.choice([token for token, its_group in choices if its_group == group])
    word = write.pick(*(word for word in group if word != token[0]))
    model.text_edit = lambda _: sql[: token.start()] + word + sql[token.end() :]


def change_an_output(model: Model, write: Writer) -> None:
    step = any_step(model, write)
    name = write.pick(*INTEGERS)
    step.uses_star = False
    step.outputs[name] = write.pick(f"({step.outputs[name]}) + 1", write.integer())


def add_a_column(model: Model, write: Writer) -> None:
    step = any_step(model, write)
    step.uses_star = False
    value = write.pick(write.integer(), write.window(), "1", "unnest(array[1, 2])", write.aggregate())
    step.outputs[write.pick("added", "v", "k", "depth")] = value


def remove_a_column(model: Model, write: Writer) -> None:
    step = any_step(model, write)
    step.uses_star = False
    del step.outputs[write.pick(*COLUMNS)]


def retype_a_column(model: Model, write: Writer) -> None:
    step, name = any_step(model, write), write.pick(*COLUMNS)
    step.uses_star = False
    types = ("varchar(9)", "varchar") if name == "g" else ("bigint", "numeric", "numeric(12, 1)", "text")
    step.outputs[name] = f"({step.outputs[name]})::{write.pick(*types)}"


def reorder_columns(model: Model, write: Writer) -> None:
    step = any_step(model, write)
    step.uses_star = False
    step.outputs = {
        name: step.outputs[name] for name in write.pick("id g b a n", "a g id b n", "g id a b n").split()
    }


def swap_steps(model: Model, write: Writer) -> None:
    one, other = neighbors(model, write)
    model.steps = [other if step is one else one if step is other else step for step in model.steps]


def insert_a_step(model: Model, write: Writer) -> None:
    model.steps.insert(write.random.randint(0, len(model.steps)), random_step(write))


def repeat_a_step(model: Model, write: Writer) -> None:
    position = write.random.randrange(len(model.steps))
    model.steps.insert(position, model.steps[position])


def remove_a_step(model: Model, write: Writer) -> None:
    model.steps.remove(any_step(model, write))
    model.steps = model.steps or [Step()]


def read_another_parent(model: Model, write: Writer) -> None:
    model.parent = write.other()


# These keep the result for some steps and not for others, which is where a wrong proof would hide.


def move_a_filter(model: Model, write: Writer) -> None:
    one, other = neighbors(model, write)
    if one.conditions:
        other.conditions.append(one.conditions.pop())


def move_a_filter_into_the_join(model: Model, write: Writer) -> None:
    for step in model.steps:
        if step.conditions and " on " in step.join:
            condition = step.conditions.pop()
            if condition.count("y.") and write.random.random() < 0.5:
                inner = rf"join (select * from \1 as y where {condition}) as y"
                step.join = re.sub(r"join ([@\w.]+) as y", inner, step.join)
            else:
                step.join += f" and {condition}"


def move_an_output(model: Model, write: Writer) -> None:
    one, other = neighbors(model, write)
    changed = [name for name in COLUMNS if one.outputs[name] != f"x.{name}"]
    if changed:
        name = write.pick(*changed)
        one.outputs[name], other.outputs[name] = other.outputs[name], one.outputs[name]
        one.uses_star = other.uses_star = False


def move_an_output_into_the_join(model: Model, _: Writer) -> None:
    for step in model.steps:
        for name, value in step.outputs.items():
            if "y." in value and "x." not in value and "natural" not in step.join:
                inner = rf"join (select *, {value} as moved from \1 as y) as y"
                step.join, count = re.subn(r"join ([@\w.]+) as y", inner, step.join)
                step.outputs[name] = "y.moved" if count else value


def add_a_join(model: Model, write: Writer) -> None:
    keys = write.pick("s.a", "s.a", "s.a, s.b", "rollup (s.a)", "s.a, s.g")
    match = write.pick("w.a = x.a", "w.a = x.b + 1", "w.a <= x.a", "w.a = w.m", "(w.a = x.a or w.a = 1)")
    relation = f"(select s.a, max(s.b) as m from {write.other()} as s group by {keys})"
    any_step(
        model, write
    ).join += f" {write.pick('left', 'left', 'inner', 'full')} join {relation} as w on {match}"


# These never change the result, and must come out as "none".


def reformat(model: Model, _: Writer) -> None:
    def shout(sql: str) -> str:
        return "-- a note\n" + re.sub(
            r"\b(select|from|where|join|as|coalesce)\b", lambda word: f"\n{word[0].upper()}", sql
        )

    model.text_edit = shout


def rename_aliases(model: Model, _: Writer) -> None:
    model.cte_prefix = "renamed"
    model.text_edit = lambda sql: re.sub(r"(?<!')\bx\b(?!')", "orders", sql)


def extract_or_inline_ctes(model: Model, _: Writer) -> None:
    model.uses_ctes = not model.uses_ctes


def import_the_parent(model: Model, _: Writer) -> None:
    # A whole row of a table has another type than that of a subquery.
    if not re.search(r"\(x\)|x is not null", model.steps[0].sql("")):
        model.steps.insert(0, Step(uses_star=True))


def spell_out_a_star(model: Model, write: Writer) -> None:
    any_step(model, write).uses_star = False


def respell_casts(model: Model, _: Writer) -> None:
    model.text_edit = lambda sql: sql.replace("::int", "::pg_catalog.int4").replace(
        "cast(x.n as int)", "x.n::integer"
    )


def add_an_unused_cte(model: Model, write: Writer) -> None:
    unused = f"with unused as ({random_step(write).sql('raw.u')})"
    model.text_edit = lambda sql: f"{unused}, {sql[5:]}" if sql.startswith("with ") else f"{unused} {sql}"


HARMLESS_EDITS: list[Edit] = [
    reformat, rename_aliases, extract_or_inline_ctes, import_the_parent, spell_out_a_star, respell_casts,
    add_an_unused_cte,
]  # fmt: skip
EDITS: list[Edit] = [
    *[change_a_word] * 16,
    *[change_an_output, add_a_column, swap_steps, move_a_filter, move_an_output, add_a_join] * 3,
    *[move_a_filter_into_the_join, move_an_output_into_the_join] * 8,
    remove_a_column, retype_a_column, reorder_columns, insert_a_step, repeat_a_step, remove_a_step,
    read_another_parent, *HARMLESS_EDITS,
]  # fmt: skip
