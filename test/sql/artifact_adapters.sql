-- Which macros are an adapter's, and which of them it falls back on.  "-" is no node.
\set ECHO none
\i test/hand_made.psql
\set ECHO all

CREATE FUNCTION pg_temp.after_edit(metadata jsonb, macro text, VARIADIC others jsonb[]) RETURNS text LANGUAGE sql AS $$
    SELECT pg_temp.impacted(jsonb_set(prod, '{metadata}', prod -> 'metadata' || metadata),
                            jsonb_set(pr, '{metadata}', pr -> 'metadata' || metadata))
    FROM manifest(VARIADIC others || pg_temp.macro(macro, '1')) AS prod,
         manifest(VARIADIC others || pg_temp.macro(macro, '2')) AS pr
$$;

-- An adapter that builds on Postgres's runs a project's macros for Postgres, whatever its name.
SELECT adapter, package, macro,
       pg_temp.after_edit(jsonb_build_object('adapter_type', adapter), macro,
                          pg_temp.model($${{ adapter.dispatch('rate')() }}$$), pg_temp.macro(package || '.helper', ''))
FROM (VALUES ('postgres', 'dbt_postgres'), ('timescaledb', 'dbt_postgres'), ('snowflake', 'dbt_snowflake')) AS adapters (adapter, package),
     unnest('{materialization_view_postgres,postgres__rate}'::text[]) AS macro;

-- A project's macros are its own, even if it has the name of an adapter's package.
SELECT project,
       pg_temp.after_edit(jsonb_build_object('project_name', project), project || '.rate_eur',
                          pg_temp.model($${{ context['rate_' ~ currency]() }}$$))
FROM unnest('{shop,dbt_spark}'::text[]) AS project;
