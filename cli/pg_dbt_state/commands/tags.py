"""The check of tags."""

from pathlib import Path

import click
from psycopg import sql

from pg_dbt_state.commands.options import FILE, Words, command, output_option
from pg_dbt_state.database import choose_for_artifacts
from pg_dbt_state.extension import Call, Connection
from pg_dbt_state.messages import FOUND, OK, CommandError
from pg_dbt_state.output import print_rows
from pg_dbt_state.project import Project
from pg_dbt_state.scope import read_manifest
from pg_dbt_state.seeds import read_seed


@command("check-tags")
@click.option("--allowed", cls=Words, metavar="TAG...", help="The tags that are allowed.")
@click.option(
    "--allowed-csv", type=FILE, metavar="FILE", help="A CSV file that has them in a column named tag_name."
)
@click.option("--allowed-table", metavar="TABLE", help="A table that has them in a column named tag_name.")
@click.option("-s", "--select", cls=Words, metavar="TERM...", help="Check only these nodes.")
@output_option("table", "json")
def check_tags(
    dbname: str | None,
    project: Project,
    allowed: tuple[str, ...],
    allowed_csv: Path | None,
    allowed_table: str | None,
    select: tuple[str, ...],
    output: str,
) -> int:
    """List the tags that are not allowed.

    It reads the manifest in the target path, and exits with 1 if it lists any. Give at least one of
    --allowed, --allowed-csv and --allowed-table.
    """
    if not (allowed or allowed_csv or allowed_table):
        raise CommandError("check-tags needs --allowed, --allowed-csv or --allowed-table")
    manifest = read_manifest(project)
    tags = list(allowed)
    if allowed_csv:
        tags += [row["tag_name"] for row in read_seed(allowed_csv, manifest, project, ["tag_name"])]
    with choose_for_artifacts(dbname, project, reads_table=bool(allowed_table)).extension() as extension:
        if allowed_table:
            tags += tags_in_table(extension.connection, allowed_table)
        found = extension.rows(
            Call(
                "dbt_state_check_tags",
                manifest=manifest,
                allowed=[tag for tag in tags if tag],
                selector=" ".join(select) or None,
            )
        )
    print_rows(found, output)
    return FOUND if found.rows else OK


def tags_in_table(connection: Connection, table: str) -> list[str]:
    # Postgres looks the name up and quotes it, so that it is safe in a query.
    [(quoted,)] = connection.execute("SELECT %s::text::regclass::text", [table])
    return [
        tag for (tag,) in connection.execute(sql.SQL("SELECT tag_name::text FROM {}").format(sql.SQL(quoted)))
    ]
