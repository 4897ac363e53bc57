"""Every kind of pull request, by name."""

from gate.kinds import history, hooks, inputs, jinja, rendering, settings, sql, tests

KINDS = {
    kind.name: kind
    for topic in (sql, jinja, hooks, inputs, history, settings, tests, rendering)
    for kind in topic.KINDS
}
