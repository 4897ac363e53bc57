-- All that SQL could name in the warehouse, or use without a name.  It gives one json array of
-- [catalog, oid, schema, name, types].  An operator, a cast or an operator class has no name, and has those of
-- its types that do not come with Postgres.  16384 is the first OID of a user's object.
WITH unnamed (catalog, oid, types) AS (
    SELECT tableoid, oid, ARRAY[oprleft, oprright] FROM pg_operator WHERE oid >= 16384
    UNION ALL
    SELECT tableoid, oid, ARRAY[castsource, casttarget] FROM pg_cast WHERE oid >= 16384
    UNION ALL
    SELECT c.tableoid, c.oid, ARRAY[opcintype] FROM pg_opclass AS c JOIN pg_am AS a ON a.oid = opcmethod
    WHERE c.oid >= 16384 AND opcdefault AND amname IN ('btree', 'hash')
), named (catalog, oid, schema, name) AS (
    SELECT tableoid, oid, relnamespace, relname FROM pg_class
    WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S', 'c') AND relpersistence <> 't'
    UNION ALL
    -- Another version of Postgres has functions of its own that the engine lacks.
    SELECT tableoid, oid, pronamespace, proname FROM pg_proc
    WHERE oid >= CASE WHEN current_setting('server_version_num')::int / 10000 = :engine_version THEN 16384 ELSE 0 END
    UNION ALL
    SELECT tableoid, oid, typnamespace, typname FROM pg_type
    WHERE oid >= 16384 AND typrelid = 0 AND (typcategory <> 'A' OR typtype = 'd')
    UNION ALL
    SELECT tableoid, oid, collnamespace, collname FROM pg_collation
    UNION ALL
    -- A review asks whether the role of a grant exists.
    SELECT 'pg_authid'::regclass, oid, 'pg_catalog'::regnamespace, rolname FROM pg_roles
)
SELECT json_agg(entry) FROM (
    SELECT json_build_array(catalog::int8, named.oid::int8, nspname, name, NULL)
    FROM named JOIN pg_namespace AS n ON n.oid = schema
    UNION ALL
    SELECT json_build_array(tableoid::int8, oid::int8, nspname, '', NULL) FROM pg_namespace
    UNION ALL
    SELECT json_build_array(catalog::int8, oid::int8, NULL, NULL, ARRAY(
        SELECT (CASE typcategory WHEN 'A' THEN coalesce(nullif(typelem, 0), t.oid) ELSE t.oid END)::int8
        FROM pg_type AS t WHERE t.oid = ANY (types) AND t.oid >= 16384))
    FROM unnamed
) AS entries (entry)
