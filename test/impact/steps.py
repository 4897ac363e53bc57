"""Random SELECTs. Each reads its input as x and gives the same five columns, so they fit in any order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

COLUMNS = ("id", "g", "a", "b", "n")
INTEGERS = ("id", "a", "b")
INPUT = "<input>"
EVERY_COLUMN = "1, 2, 3, 4, 5"


@dataclass
class Step:
    outputs: dict[str, str] = field(default_factory=lambda: {name: f"x.{name}" for name in COLUMNS})
    uses_star: bool = False
    distinct: str = ""
    source: str = f"{INPUT} as x"
    join: str = ""
    conditions: list[str] = field(default_factory=list)
    grouping: str = ""
    ending: str = ""
    growth: float = 1  # about how many rows it gives for each that it reads

    def sql(self, input_name: str) -> str:
        outputs = (
            "x.*"
            if self.uses_star
            else ", ".join(f"{value} as {name}" for name, value in self.outputs.items())
        )
        where = "where " + " and ".join(self.conditions) if self.conditions else ""
        parts = [
            "select",
            self.distinct,
            outputs,
            "from",
            self.source,
            self.join,
            where,
            self.grouping,
            self.ending,
        ]
        return " ".join(filter(None, parts)).replace(INPUT, input_name)


@dataclass
class Writer:
    """Draws the parts of a step. The others are the relations that it may read besides its input."""

    random: Random
    others: Sequence[str]

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def column(self, table: str = "x") -> str:
        return f"{table}.{self.pick(*INTEGERS)}"

    def number(self) -> int:
        return self.random.randint(1, 4)

    def other(self) -> str:
        return self.pick(*self.others)

    def integer(self, table: str = "x") -> str:
        one, two, k = self.column(table), self.column(table), self.number()
        return self.pick(
            f"{one} + {k}",
            f"({one} * {two}) % 7",
            f"coalesce({one}, {k})",
            f"coalesce({one}, {two})",
            f"nullif({one}, {k})",
            f"greatest({one}, {two})",
            f"{one} / {k}",
            f"{k}",
            two,
            f"case when {self.comparison(table)} then {one} else {k} end",
            f"case {one} when {k} then {two} end",
            f"(array[{one}, {two}, 0])[{k}]",
            f"length({table}.n::text)",
            f"cast({table}.n as int)",
            f"({one} is null)::int",
            f"(jsonb_build_object('k', {one}, 'l', {two}) ->> 'k')::int",
            f"(row({one}, {two})).f1",
        )

    def text(self, table: str = "x") -> str:
        return self.pick(
            f"lower({table}.g)",
            f"coalesce({table}.g, 'x')",
            f"left({table}.g || {self.column(table)}, 3)",
            f'{table}.g collate "C"',
            f"{table}.g::varchar(1)::text",
            f"left(md5(to_jsonb({table})::text), 1)",
            f"left(md5(row({table}.*)::text), 1)",
        )

    def comparison(self, table: str = "x") -> str:
        one, two, k = self.column(table), self.column(table), self.number()
        return self.pick(
            f"{one} > {k - 1}",
            f"{one} <= {two}",
            f"{one} <> {k}",
            f"{one} is not null",
            f"{one} in (1, {k}, 6)",
            f"{one} is distinct from {two}",
            f"({one}, {two}) > ({k}, 1)",
            f"{table}.g < 'z'",
            f"{table}.n > {k}.5",
            f"({one} < {k} or {two} is null)",
            f"({one} = {k}) is not true",
            f"coalesce({one}, 0) < {k}",
        )

    def subquery_condition(self) -> str:
        inner = f"from {self.other()} as s where {self.comparison('s')}"
        return self.pick(
            f"exists (select 1 {inner} and {self.column('s')} = {self.column()})",
            f"not exists (select * {inner} and {self.column('s')} > {self.column()})",
            f"{self.column()} in (select {self.column('s')} {inner})",
            f"{self.column()} >= all (select {self.column('s')} {inner})",
            "x is not null",
        )

    def subquery_value(self) -> str:
        inner = f"from {self.other()} as s"
        match = f"{self.column('s')} = {self.column()}"
        return self.pick(
            f"(select max({self.column('s')}) {inner} where {match})",
            f"(select count(*)::int {inner} where {self.comparison('s')})",
            f"(select {self.column('s')} {inner} where {match} order by 1 desc limit 1)",
            f"(array(select {self.column('s')} {inner} order by 1))[2]",
            f"(select min(s.a + (select max(r.b + x.a) from raw.u as r where r.id < s.id)) {inner})",
        )

    def window(self) -> str:
        by = self.pick("", "partition by x.g", f"partition by {self.column()}")
        total = f"order by {self.column()} {self.pick('asc', 'desc')}, x.id, x.g, x.a, x.b, x.n"
        call = self.pick(
            f"row_number() over ({by} {total})",
            f"rank() over ({by} order by {self.column()} nulls first)",
            f"sum({self.column()}) over ({by})",
            f"count(*) filter (where {self.comparison()}) over ({by})",
            f"lag({self.column()}, 1) over ({by} {total})",
            f"max({self.column()}) over ({by} {total} rows between 1 preceding and current row)",
            f"count(*) over (order by {self.column()} range between 1 preceding and 1 following)",
        )
        return f"({call})::int"

    def aggregate(self) -> str:
        column = self.column()
        call = self.pick(
            f"sum({column})",
            f"min({column})",
            "count(*)",
            f"count(distinct {column})",
            f"sum({self.integer()})",
            f"max({column}) filter (where {self.comparison()})",
            f"(array_agg({column} order by {self.column()} desc, {column}))[1]",
            f"percentile_disc(0.5) within group (order by {column})",
        )
        return f"({call})::int"


def passing(_: Writer) -> Step:
    return Step(uses_star=True)


def computing(write: Writer) -> Step:
    step = Step()
    step.outputs[write.pick(*INTEGERS)] = write.random.choice([write.integer] * 3 + [write.subquery_value])()
    if write.random.random() < 0.3:
        step.outputs["g"] = write.text()
    if write.random.random() < 0.2:
        step.outputs["n"] = write.pick("x.n * 1.0", "round(x.n, 1)", "x.n::numeric(9, 2)", "x.n + x.a")
    return step


def filtering(write: Writer) -> Step:
    condition = write.random.choice([write.comparison] * 2 + [write.subquery_condition])()
    return Step(uses_star=write.random.random() < 0.5, conditions=[condition], growth=0.7)


def windowing(write: Writer) -> Step:
    step = Step()
    step.outputs[write.pick(*INTEGERS)] = write.window()
    return step


def joined_relation(write: Writer) -> str:
    other, key = write.other(), write.pick(*INTEGERS)
    rest = ", ".join(f"max(s.{name}) as {name}" for name in COLUMNS if name != key)
    return write.pick(
        other,
        other,
        f"(select * from {other} as s where {write.comparison('s')})",
        f"(select s.id, s.g, {write.integer('s')} as a, s.b, s.n from {other} as s)",
        f"(select s.{key}, {rest} from {other} as s group by 1)",
        f"(select distinct on (s.{key}) * from {other} as s order by s.{key}, {EVERY_COLUMN})",
        "(select k as id, 'x' as g, l as a, 2 as b, 1.50 as n"
        " from (values (1, 2), (2, 3), (3, null)) as v (k, l))",
    )


def joining(write: Writer) -> Step:
    kind, key = write.pick("inner", "left", "left", "right", "full"), write.pick(*INTEGERS)
    relation = joined_relation(write)
    step = Step(growth=2.5)
    step.join = write.pick(
        f"{kind} join {relation} as y on {write.column()} = y.{key}",
        f"{kind} join {relation} as y on y.{key} = x.{key} and {write.comparison(write.pick('x', 'y'))}",
        f"{kind} join {relation} as y using ({key})",
        f"natural {kind} join {relation} as y",
        f"{kind} join ({relation} as y left join raw.u as z on z.a = y.b) on x.{key} = y.{key}",
    )
    step.outputs[write.pick(*INTEGERS)] = write.pick(
        write.column("y"), write.integer("y"), "(y is null)::int"
    )
    if "using" in step.join and "natural" not in step.join:
        step.outputs[key] = key
    if write.random.random() < 0.3:
        step.conditions = [write.comparison(write.pick("x", "y"))]
    return step


def joining_laterally(write: Writer) -> Step:
    inner = f"from {write.other()} as s"
    step = Step(growth=2)
    step.join = write.pick(
        f"cross join lateral (select {write.integer()} as v) as y",
        f"cross join (select max({write.column('s')}) as v {inner}) as y",
        f"left join lateral (select s.a as v {inner} where s.b > {write.column()}"
        " order by 1 limit 2) as y on true",
        f", lateral (select count(*)::int as v {inner} where s.id < {write.column()}) as y",
        f", generate_series(1, {write.column()} % 3) as y (v)",
        f"left join unnest(array[{write.column()}, 2]) with ordinality as y (v, place) on y.place < y.v",
        f", jsonb_to_record(jsonb_build_object('a', x.a, 'v', {write.column()})) as y (v int)",
        f", xmltable('/r' passing xmlelement(name r, {write.column()}) columns w text path '.') as e,"
        " lateral (select nullif(e.w, '')::int as v) as y",
    )
    if write.random.random() < 0.8:
        step.outputs[write.pick(*INTEGERS)] = "y.v"
    return step


def grouping(write: Writer) -> Step:
    key = write.pick(write.column(), f"{write.column()} % 2")
    step = Step({"id": key, "g": "x.g", "a": write.aggregate(), "b": write.aggregate(), "n": "sum(x.n)"})
    keys = write.pick(
        "1, 2",
        f"x.g, {key}",
        f"rollup (x.g, {key})",
        f"x.g, cube ({key})",
        f"grouping sets ((x.g), ({key}))",
        "",
    )
    if not keys:
        step.outputs |= {"id": write.aggregate(), "g": "min(x.g)"}
        return step
    step.grouping = f"group by {keys}"
    if "(" in keys and write.random.random() < 0.5:
        step.outputs["b"] = write.pick(f"grouping(x.g, {key})", f"coalesce({key}, 9)")
    if write.random.random() < 0.3:
        step.grouping += f" having {write.aggregate()} > 1"
    return step


def deduplicating(write: Writer) -> Step:
    step = write.random.choice([passing, computing])(write)
    step.distinct = "distinct"
    if write.random.random() < 0.5:
        key = write.column()
        step.distinct, step.ending = f"distinct on ({key})", f"order by {key}, 3 desc, {EVERY_COLUMN}"
    return step


def limiting(write: Writer) -> Step:
    first = f"order by {write.column()} {write.pick('asc', 'desc')}"
    ending = write.pick(
        f"{first}, {EVERY_COLUMN} limit 5",
        f"{first}, {EVERY_COLUMN} offset 1",
        f"{first} fetch first 3 rows with ties",
    )
    return Step(ending=ending, growth=0.6)


def relying_on_order(write: Writer) -> Step:
    source = f"(select * from {INPUT} as s order by {write.column('s')} desc, {EVERY_COLUMN}) as x"
    step = Step(source=source)
    if write.random.random() < 0.5:
        step.ending = "limit 4"
    else:
        step.outputs["b"] = "(row_number() over ())::int"
    return step


def expanding(write: Writer) -> Step:
    step = Step(growth=2)
    step.outputs[write.pick(*INTEGERS)] = write.pick(
        f"unnest(array[{write.column()}, {write.column()}])", f"generate_series(1, {write.column()} % 3) + 1"
    )
    return step


def combining(write: Writer) -> Step:
    outputs = write.pick("*", "s.id, s.g, s.b, s.a, s.n", f"s.id, s.g, {write.integer('s')}, s.b, s.n")
    operator = write.pick("union all", "union all", "union", "except", "except all", "intersect")
    ending = f"{operator} select {outputs} from {write.other()} as s"
    return Step(uses_star=write.random.random() < 0.5, ending=ending, growth=2)


def renaming_by_position(_: Writer) -> Step:
    return Step(source=f"{INPUT} as x (id, g, b, a)")


def recurring(write: Writer) -> Step:
    carried = f"{write.column('r')}, {write.pick(write.column('r'), 'r.a + 1')}"
    extra = write.pick("", "", "cycle a set is_cycle using trail", "search depth first by b set trail")
    # What ends the recursion is spelt so that no edit of a word finds it.
    recursion = (
        f"with recursive r (id, g, a, b, n, depth) as (select s.id, s.g, s.a, s.b, s.n, 1 from {INPUT} as s"
        f" union all select r.id, r.g, {carried}, r.n, r.DEPTH+01 from r"
        f" where r.DEPTH<03 AND ({write.comparison('r')})) {extra}"
    )
    return Step(source=f"({recursion} select id, g, a, b, n from r) as x", growth=2)


KINDS: list[Callable[[Writer], Step]] = [
    *[computing, joining, filtering] * 4,
    *[passing, windowing, grouping, joining_laterally, combining] * 2,
    deduplicating,
    limiting,
    relying_on_order,
    expanding,
    renaming_by_position,
    recurring,
]


def random_step(write: Writer) -> Step:
    return write.random.choice(KINDS)(write)
