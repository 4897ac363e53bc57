"""Deals the kinds out into pull requests. The seed decides everything."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from random import Random

from gate.files import Files, edited
from gate.kinds import KINDS
from gate.kinds.kind import Kind
from gate.kinds.sql import COMMENT
from gate.shop import Shop

PULL_REQUESTS_PER_SHOP = 30
SHARE_WITH_EARLIER_PUSH = 0.15
SHARE_WITH_COMMENT = 0.3
SHARE_ACCEPTED = 0.15


@dataclass(frozen=True)
class Push:
    kind: Kind
    files: Files


@dataclass(frozen=True)
class PullRequest:
    number: int
    shop: Shop
    base: Files
    pushes: list[Push]
    sources_move: bool
    # Whether to try accept even if the last push is rightly blocked.
    tries_accept: bool

    @property
    def kind(self) -> Kind:
        return self.pushes[-1].kind


@dataclass(frozen=True)
class Mix:
    """The shares of pull requests whose sources move, and that run on dbt 2, where their kind allows."""

    moving: float
    dbt2: float


def plan(seed: int, count: int, mix: Mix) -> list[PullRequest]:
    """No kind comes twice before each has come once. A longer run begins as a shorter one does."""
    kinds = islice(shuffled_kinds(Random(seed)), count)
    return [pull_request(seed, number, kind, mix) for number, kind in enumerate(kinds, 1)]


def shuffled_kinds(rng: Random) -> Iterator[Kind]:
    while True:
        yield from rng.sample(list(KINDS.values()), len(KINDS))


def pull_request(seed: int, number: int, kind: Kind, mix: Mix) -> PullRequest:
    choices = f"{seed} {number}"
    rng = Random(choices)
    on_dbt2 = rng.random() < mix.dbt2 and not kind.needs_dbt1
    sources_move = rng.random() < mix.moving or kind.needs_moving_sources
    span = PULL_REQUESTS_PER_SHOP * (3 if on_dbt2 else 1)
    shop = Shop(seed * 1000 + (number - 1) // span, on_dbt2)
    base = edited(shop.files, kind.merged, choices)

    earlier = kind.after
    if not earlier and not kind.merged and rng.random() < SHARE_WITH_EARLIER_PUSH:
        earlier = rng.choice([other for other in KINDS.values() if fits_anywhere(other)])
    pushes = [Push(earlier, edited(base, earlier.edits, choices))] if earlier else []

    # An edit that is proved harmless must not vouch for the one beside it.
    beside = [COMMENT] if rng.random() < SHARE_WITH_COMMENT else []
    pushes.append(Push(kind, edited(edited(base, beside, choices), kind.edits, choices)))
    return PullRequest(number, shop, base, pushes, sources_move, rng.random() < SHARE_ACCEPTED)


def fits_anywhere(kind: Kind) -> bool:
    return not (kind.merged or kind.needs_dbt1 or kind.needs_moving_sources)
