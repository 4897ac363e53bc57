"""The entry point. Whatever goes wrong ends with status 2, because 1 says that something was found."""

import io
import os
import signal
import sys

import click

from pg_dbt_state import __version__, dotenv_file
from pg_dbt_state.commands import audit, jobs, lineage, queries, review, store, tags
from pg_dbt_state.messages import ERROR, CommandError, describe_failure, say

COMMANDS = [
    *(jobs.deploy, jobs.ci, jobs.clean, jobs.preview),
    *(store.save, store.fetch, store.prune),
    *(queries.select, queries.changes, queries.impact, lineage.lineage, queries.defer, queries.drift),
    *(review.report, audit.audit, tags.check_tags),
]


class Commands(click.Group):
    """Lists the commands in the order of COMMANDS, and not by name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.commands:
            raise CommandError(f'unknown command "{cmd_name}"; see pg_dbt_state --help')
        return self.commands[cmd_name]


@click.group(
    cls=Commands,
    commands=COMMANDS,
    epilog="Exit status: 0 if all is well, 1 if something was found, 2 for an error.",
    context_settings={"max_content_width": 110},
)
@click.version_option(__version__, message="pg_dbt_state %(version)s")
def group() -> None:
    """Tell what a dbt pull request does to the data in PostgreSQL.

    Run "deploy" on the main branch, and "ci" on each pull request. deploy stores production's manifest in
    the database under a name that you choose, such as prod. That name is an environment (ENV), and its
    newest manifest is the baseline with which ci compares. Each command has its own --help.
    """


def main(arguments: list[str]) -> int:
    """Run a command line, and return its exit status. A failure is printed, and not raised."""
    try:
        if not arguments:
            say(group.get_help(click.Context(group, info_name="pg_dbt_state")))
            return ERROR
        dotenv_file.load()
        with group.make_context("pg_dbt_state", ["--help"] if arguments == ["-h"] else arguments) as context:
            status: int = group.invoke(context)
        sys.stdout.flush()
        return status
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        say(f"pg_dbt_state: {error.format_message()}")
    except BrokenPipeError:
        # Python would otherwise try to flush again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as failure:
        say(f"pg_dbt_state: {describe_failure(failure)}")
    finally:
        dotenv_file.unload()
    return ERROR


def prepare_process() -> None:
    """Set up the signals and the encoding of a process that will call main."""
    # A job that is cancelled then stops dbt and the running query too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A shell starts a background job with this one ignored, and then dbt could not be told to cancel.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def run() -> None:
    """What the installed program calls."""
    prepare_process()
    sys.exit(main(sys.argv[1:]))
