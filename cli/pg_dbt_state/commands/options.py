"""How a command line is read, and the options that several commands share."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from pg_dbt_state.audits import CONFIG_FILE
from pg_dbt_state.messages import CommandError
from pg_dbt_state.output import Answer
from pg_dbt_state.project import Project
from pg_dbt_state.reviews import Rerun, ReviewOptions
from pg_dbt_state.scope import Baseline, Selection

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# The code that opens the file reports what is wrong with it.
FILE = click.Path(path_type=Path, readable=False)


class Words(click.Option):
    """An option that takes all the words after it, as dbt's --select does."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        settings["multiple"] = True
        super().__init__(*arguments, **settings)


class Command(click.Command):
    """Reads a command line so that no mistake in it can end as a success."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Among other words, -h may be meant as psql's host, and printing the help would exit with 0.
        args = list(self.one_value_each(["--help"] if args == ["-h"] else args))
        ctx.allow_extra_args = True
        try:
            extra = super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            advice = f"see pg_dbt_state {self.name} --help"
            if error.option_name == "-h":
                advice = "name the server with --dbname or PGHOST"
            raise CommandError(f"{self.name} has no option {error.option_name}; {advice}") from None
        if extra:
            shown = "like that" if "password" in extra[0] or "://" in extra[0] else f'"{extra[0]}"'
            raise CommandError(f"{self.name} takes no argument {shown}")
        return extra

    def one_value_each(self, arguments: list[str]) -> Iterator[str]:
        """Spell --select a b as --select a --select b, for click. Raises if an option lacks its value."""
        valued = {
            name: option
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        rest = arguments[::-1]
        while rest and rest[-1] != "--":
            word = rest.pop()
            if not word:
                raise CommandError(f"{self.name} got an empty argument")
            name, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
            if name not in valued:
                yield word
                continue
            if not equals:
                value = rest.pop() if rest else ""
            # Most often a shell variable was never set. The next option must not stand in for it.
            if not value or value.startswith("--") or value in valued:
                raise CommandError(f"{max(valued[name].opts, key=len)} needs a value")
            yield from (name, value)
            while isinstance(valued[name], Words) and rest and not rest[-1].startswith("-"):
                yield from (name, rest.pop())
        yield from reversed(rest)


def command(name: str) -> Callable[[Callable[..., int]], click.Command]:
    """Make a command of a function that returns its exit status, and takes dbname and project."""
    dbname = click.option(
        "-d",
        "--dbname",
        metavar="DATABASE",
        help="A database's name or a connection string. Default: dbt's profile. A command that does not "
        "run dbt tries the PG* variables first.",
    )

    def decorate(function: Callable[..., int]) -> click.Command:
        made = click.command(name, cls=Command)(dbname(project_options(function)))
        # The help lists a command's own options first.
        common = 1 + len(dataclasses.fields(Project))
        made.params = made.params[common:] + made.params[:common]
        return made

    return decorate


def combined(*decorators: Decorator) -> Decorator:
    """One decorator that does what these would, written one above the other."""
    return lambda function: functools.reduce(
        lambda inner, outer: outer(inner), reversed(decorators), function
    )


def bundle(name: str, kind: type, *decorators: Decorator) -> Decorator:
    """Options that reach the command as one argument: a dataclass with a field for each."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def gather(**given: Any) -> Any:
            members = {
                field.name: given.pop(field.name) for field in dataclasses.fields(kind) if field.name in given
            }
            return function(**given, **{name: kind(**members)})

        return combined(*decorators)(gather)

    return decorate


def output_option(*formats: str) -> Decorator:
    """--output. The first format is the default."""

    def check(context: click.Context, _option: click.Parameter, value: str) -> str:
        if value not in formats:
            raise CommandError(f'{context.command.name} has no output format "{value}"')
        return value

    return click.option(
        "-o",
        "--output",
        default=formats[0],
        metavar="|".join(formats),
        callback=check,
        help=f"The format of the answer. Default: {formats[0]}.",
    )


def answer_options(*formats: str, found_if: str) -> Decorator:
    """--output, and --exit-code, whose help ends with found_if."""
    exit_code = click.option("--exit-code", is_flag=True, help=f"Exit with 1 if {found_if}.")
    return bundle("answer", Answer, output_option(*formats), exit_code)


def audit_config_option(name: str) -> Decorator:
    return click.option(
        name,
        "audit_config",
        type=FILE,
        metavar="FILE",
        help=f"The audit's config. Default: {CONFIG_FILE} in the project.",
    )


def rerun_options(default: bool) -> Decorator:
    return bundle(
        "rerun",
        Rerun,
        click.option(
            "--rerun/--no-rerun",
            default=default,
            help="If a model differs, run production's SQL and the new SQL on today's data, to see whether "
            f"only its sources changed. Default: {'on' if default else 'off'}.",
        ),
        click.option(
            "--rerun-timeout",
            type=click.IntRange(0, 2_000_000),
            default=300,
            metavar="SECONDS",
            help="The time limit for all reruns together. Default: 300, and 0 is no limit.",
        ),
    )


def selection_options(default: str) -> Decorator:
    return bundle(
        "selection",
        Selection,
        click.option(
            "-s",
            "--select",
            cls=Words,
            metavar="TERM...",
            help=f"The nodes to take, in dbt's syntax. Default: {default}.",
        ),
        click.option("--exclude", cls=Words, metavar="TERM...", help="The nodes to leave out."),
        click.option(
            "--selector",
            metavar="NAME",
            help="A definition in selectors.yml. It overrides --select and --exclude.",
        ),
    )


project_options = bundle(
    "project",
    Project,
    click.option("--project-dir", metavar="DIR", help="The folder of dbt_project.yml."),
    click.option("--profiles-dir", metavar="DIR", help="The folder of profiles.yml."),
    click.option("--profile", metavar="NAME", help="The profile, in place of the project's own."),
    click.option("-t", "--target", metavar="NAME", help="The target in that profile."),
    click.option("--target-path", metavar="DIR", help="The folder in which dbt writes manifest.json."),
    click.option("--vars", metavar="YAML", help="dbt's --vars, as in '{days: 3}'."),
)

baseline_options = bundle(
    "baseline",
    Baseline,
    click.option("--state", metavar="DIR", help="The folder of production's manifest.json."),
    click.option("--env", metavar="ENV", help="Or the environment that deploy or save stored it in."),
)

schema_map_option = click.option(
    "--schema-map",
    metavar="JSON",
    help='Where to read the schemas of another database, as in {"prod_db.analytics": "prod_fdw"}.',
)

review_options = bundle(
    "review",
    ReviewOptions,
    click.option(
        "--accept",
        cls=Words,
        metavar="TERM...",
        help="Let approved changes pass: a selector for the nodes, or the word vars or flags.",
    ),
    click.option(
        "--sample",
        type=click.IntRange(min=0),
        default=0,
        metavar="COUNT",
        help="Show this many rows of each kind of difference. They are real data.",
    ),
    click.option(
        "--since",
        metavar="TIME",
        help="In models with an event_time, compare only the rows from this time on.",
    ),
    click.option(
        "--until", metavar="TIME", help="And only those up to this time. A time with no zone is UTC."
    ),
    schema_map_option,
)

dbt_options = combined(
    click.option(
        "--dbt",
        "program",
        metavar="PROGRAM",
        default="dbt",
        envvar="PG_DBT_STATE_DBT",
        help="The dbt to run. Default: $PG_DBT_STATE_DBT, or dbt on the PATH.",
    ),
    click.argument("dbt_words", nargs=-1, metavar="[-- DBT_ARGUMENT...]"),
)
