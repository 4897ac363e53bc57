"""A kind of pull request, and what should become of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from gate.files import Edit


class Nature(Enum):
    """What a kind is meant to do. The judge checks that it does."""

    # Gives the same tables by other SQL. It must pass, also when the sources have moved.
    REWRITE = "rewrite"
    # Gives the same tables. It must pass while the sources stand still, and may else wait for accept.
    HARMLESS = "harmless"
    # Gives the same tables, but no build in CI can show that. It may wait for accept.
    WAITS = "waits"
    DIFFERS = "differs"
    FAILS = "fails"


REWRITE, HARMLESS, WAITS, DIFFERS, FAILS = Nature


@dataclass(frozen=True)
class Kind:
    nature: Nature
    name: str
    edits: Sequence[Edit]
    # What was merged and deployed before the pull request was opened.
    merged: Sequence[Edit] = ()
    # The kind of an earlier push, which this one replaces.
    after: "Kind | None" = None
    # It only touches rows that arrive after the deploy.
    needs_moving_sources: bool = False
    # On PostgreSQL 15, dbt 2 cannot run microbatch models, ephemeral models, indexes or unit tests.
    needs_dbt1: bool = False
