"""Cuts the ties by which CI's relations would hold on to production's, for as long as a pull request is open.

A foreign key stops a DELETE there. A view stops ALTER COLUMN, and a DROP without CASCADE.
"""

from pg_dbt_state.database import Database
from pg_dbt_state.jobs.schemas import Mark, holding

OWN_SCHEMAS = "(SELECT oid FROM pg_namespace WHERE nspname = ANY (%(schemas)s))"

# A hook can make one too.
DROP_FOREIGN_KEYS = f"""
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname)
    FROM pg_constraint JOIN pg_class AS parent ON parent.oid = confrelid
    WHERE conparentid = 0 AND connamespace IN {OWN_SCHEMAS} AND parent.relnamespace NOT IN {OWN_SCHEMAS}"""

# The views of either kind that use a relation or function outside, or a materialized view, which must go.
TIED_VIEWS = f"""
    SELECT * FROM pg_class AS view WHERE relkind IN ('v', 'm') AND relnamespace IN {OWN_SCHEMAS} AND EXISTS (
        SELECT FROM pg_rewrite AS rule
        JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = rule.oid AND deptype = 'n'
        LEFT JOIN pg_class AS relation ON refclassid = 'pg_class'::regclass AND refobjid = relation.oid
        LEFT JOIN pg_proc AS function ON refclassid = 'pg_proc'::regclass AND refobjid = function.oid
        WHERE ev_class = view.oid AND refobjid <> view.oid
              AND (coalesce(relation.relnamespace, pronamespace) NOT IN {OWN_SCHEMAS}
                   OR relation.relkind = 'm'))"""

# Postgres records nothing of what a function's text reads, so the view gives the same rows through one.
UNTIE_VIEWS = f"""
    SELECT format('CREATE FUNCTION %%1$s() RETURNS SETOF record LANGUAGE sql STABLE AS %%2$L;'
                  'CREATE OR REPLACE VIEW %%3$s AS SELECT * FROM %%1$s() AS rows (%%4$s)',
                  format('%%s.dbt_state_view_%%s', relnamespace::regnamespace, oid),
                  pg_get_viewdef(oid), oid::regclass,
                  (SELECT string_agg(format('%%I %%s', attname, format_type(atttypid, atttypmod))
                                     || coalesce(' COLLATE ' || nullif(attcollation, 0)::regcollation, ''),
                                     ', ' ORDER BY attnum)
                   FROM pg_attribute WHERE attrelid = view.oid AND attnum > 0))
    FROM ({TIED_VIEWS}) AS view WHERE relkind = 'v' AND relnatts > 0"""

# A materialized view becomes a table. Those that read another are newer, and go first.
UNTIE_MATERIALIZED_VIEWS = f"""
    SELECT format('CREATE TABLE %%1$s AS TABLE %%2$s WITH %%3$s;'
                  'DROP MATERIALIZED VIEW %%2$s; ALTER TABLE %%1$s RENAME TO %%4$I',
                  format('%%s.%%I', relnamespace::regnamespace, left(relname, 12) || '__dbt_copy'),
                  oid::regclass, CASE WHEN relispopulated THEN 'DATA' ELSE 'NO DATA' END, relname)
    FROM ({TIED_VIEWS}) AS view WHERE relkind = 'm' ORDER BY oid DESC"""

# Each statement holds its locks until its transaction ends.
STATEMENTS_PER_TRANSACTION = 100


def detach_from_production(database: Database, marks: dict[str, Mark]) -> None:
    """Every relation in these schemas keeps its name and its rows."""
    for query in DROP_FOREIGN_KEYS, UNTIE_VIEWS, UNTIE_MATERIALIZED_VIEWS:
        with holding(database, marks) as connection:
            statements = [statement for (statement,) in connection.execute(query, {"schemas": list(marks)})]
        for start in range(0, len(statements), STATEMENTS_PER_TRANSACTION):
            with holding(database, marks) as connection:
                # Dropping a foreign key locks production's table, whose readers would queue behind a wait.
                connection.execute("SET LOCAL lock_timeout = '10s'")
                connection.execute(";".join(statements[start : start + STATEMENTS_PER_TRANSACTION]))
