"""Finds the literals that run_started_at and invocation_id have become, so that they count like now()."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from pg_dbt_state.project import Mapping

# The extension takes a literal that follows this for a reading of the clock.
MARK = "/* clock */"
NO_INVOCATION = "00000000-0000-0000-0000-000000000000"

LITERAL_OR_COMMENT = re.compile(r"""--[^\n]*|/\*.*?\*/|"[^"]*"|'(?:[^']|'')*'""", re.DOTALL)
TIME = re.compile(
    r"'(?P<day>\d{4}-\d\d-\d\d)"
    r"(?:[ T](?P<minute>\d\d:\d\d)(?P<second>:\d\d)?(?:\.\d+)?"
    r" ?(?:Z|UTC|(?P<hours>[+-]\d\d):?(?P<minutes>\d\d)?)?)?'"
)


@dataclass(frozen=True)
class Clock:
    """One run of dbt. project_text is all that the project spells out: a time there is not the clock's."""

    period: tuple[datetime, datetime]
    invocation_id: str
    project_text: str

    def marked_node(self, node: Mapping) -> Mapping:
        """A copy with the literals marked in its compiled SQL, and in that of its ephemeral models."""
        if not node.get("compiled_code"):
            return node
        inlined = [cte | {"sql": self.marked(cte.get("sql") or "")} for cte in node.get("extra_ctes") or []]
        return node | {"compiled_code": self.marked(node["compiled_code"]), "extra_ctes": inlined}

    def marked(self, sql: str) -> str:
        return LITERAL_OR_COMMENT.sub(self.marked_literal, sql)

    def marked_literal(self, found: re.Match[str]) -> str:
        text = found[0]
        is_plain_literal = text[0] == "'" and not found.string[found.start() - 1 : found.start()].isalnum()
        if self.invocation_id in text:
            return (MARK if is_plain_literal else "") + text.replace(self.invocation_id, NO_INVOCATION)
        time = TIME.fullmatch(text)
        if time and is_plain_literal and text[1:-1] not in self.project_text and self.was_shown(time):
            return MARK + ("'now'" if time["minute"] else "'today'")
        return text

    def was_shown(self, time: re.Match[str]) -> bool:
        """Whether the clock showed this during the run, as far as the literal tells the time."""
        try:
            written = datetime.fromisoformat(
                f"{time['day']} {time['minute'] or '00:00'}{time['second'] or ''}"
            )
            offset = f"{time['hours']}:{time['minutes'] or '00'}" if time["hours"] else None
            readings = (
                [datetime.fromisoformat(f"{written}{offset}")]
                if offset
                else [written.replace(tzinfo=timezone.utc), written.astimezone()]
            )
        except (ValueError, OverflowError):
            return False
        precision = timedelta(seconds=1 if time["second"] else 60 if time["minute"] else 86400)
        began, ended = self.period
        return any(began - precision < reading <= ended for reading in readings)
