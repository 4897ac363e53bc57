-- The statements that mirror some objects of the warehouse, with all that they need.  It reads only the
-- catalogs, and so needs no grant.  16384 is the first OID of a user's object.
--
-- Each row has the object's catalog and OID, a stage by which to sort, a statement, perhaps a fallback, and
-- the name that SQL must avoid if both fail.  A function also has its code, whose words may name more.
WITH RECURSIVE reached (catalog, oid) AS (
    SELECT * FROM unnest(:catalogs::oid[], :oids::oid[])
    UNION
    SELECT needed.* FROM reached AS r, LATERAL (
        SELECT refclassid, refobjid FROM pg_depend
        WHERE (classid, objid) = (r.catalog, r.oid) AND deptype <> 'e'
              -- An opaque type does without its functions.
              AND (classid, refclassid) <> ('pg_type'::regclass, 'pg_proc'::regclass)
        UNION ALL
        SELECT tableoid, oid FROM pg_rewrite
        WHERE r.catalog = 'pg_class'::regclass AND ev_class = r.oid AND ev_type = '1'
        UNION ALL
        SELECT 'pg_class'::regclass, typrelid FROM pg_type WHERE r.catalog = tableoid AND oid = r.oid AND typrelid <> 0
        UNION ALL
        SELECT tableoid, reltype FROM (SELECT 'pg_type'::regclass::oid AS tableoid, reltype FROM pg_class
                                       WHERE r.catalog = tableoid AND oid = r.oid AND reltype <> 0) AS row_type
        UNION ALL
        SELECT 'pg_proc'::regclass, unnest(ARRAY[aggtransfn, aggfinalfn]) FROM pg_aggregate
        WHERE r.catalog = 'pg_proc'::regclass AND aggfnoid = r.oid
        UNION ALL
        SELECT 'pg_proc'::regclass, amproc FROM pg_opclass AS c
        JOIN pg_amproc ON (amprocfamily, amproclefttype, amprocrighttype, amprocnum) = (opcfamily, opcintype, opcintype, 1)
        WHERE r.catalog = c.tableoid AND c.oid = r.oid
    ) AS needed (catalog, oid)
), wanted AS MATERIALIZED (
    SELECT catalog, oid FROM reached
    WHERE (oid >= 16384 OR catalog IN ('pg_proc'::regclass, 'pg_collation'::regclass, 'pg_namespace'::regclass, 'pg_authid'::regclass))
          AND (catalog, oid) NOT IN (SELECT * FROM unnest(:known_catalogs::oid[], :known_oids::oid[]))
          -- A range type brings its own constructors and cast.
          AND NOT (catalog IN ('pg_proc'::regclass, 'pg_cast'::regclass) AND EXISTS (
              SELECT FROM pg_depend WHERE (classid, objid, deptype) = (catalog, oid, 'i')))
), relations AS MATERIALIZED (
    SELECT c.tableoid AS catalog, c.oid, c.oid::regclass::text AS name, relname, relkind, relispopulated, relispartition,
           relkind IN ('r', 'p', 'f') AND (relhastriggers OR relhasrules OR relhassubclass) AS passes_writes_on,
           coalesce(columns.definitions, '') AS columns, columns.stand_ins, columns.readable
    FROM wanted AS w JOIN pg_class AS c ON (c.tableoid, c.oid) = (w.catalog, w.oid), LATERAL (
        SELECT string_agg(format('%I %s', attname, type), ', ' ORDER BY attnum) AS definitions,
               string_agg(format('dbt_state_engine.unmirrored_column()::%s AS %I', type, attname), ', ' ORDER BY attnum) AS stand_ins,
               string_agg(quote_ident(attname), ', ') FILTER (WHERE has_column_privilege(c.oid, attnum, 'SELECT')) AS readable
        FROM pg_attribute, concat(
            -- The quotes keep the case in geometry(Point).
            CASE WHEN atttypid >= 16384 AND atttypmod >= 0
                 THEN regexp_replace(format_type(atttypid, atttypmod), '([(,])([A-Za-z]\w*)', '\1"\2"', 'g')
                 ELSE format_type(atttypid, atttypmod) END,
            ' COLLATE ' || nullif(attcollation, 0)::regcollation) AS type
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns
), types AS MATERIALIZED (
    SELECT t.tableoid AS catalog, t.*, format_type(t.oid, NULL) AS name, format($$
        CREATE TYPE %1$s;
        CREATE FUNCTION dbt_state_engine.in_%2$s(cstring) RETURNS %1$s LANGUAGE internal IMMUTABLE STRICT AS 'textin';
        CREATE FUNCTION dbt_state_engine.out_%2$s(%1$s) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'textout';
        CREATE TYPE %1$s (INPUT = dbt_state_engine.in_%2$s, OUTPUT = dbt_state_engine.out_%2$s, STORAGE = extended,
                          CATEGORY = %3$L, PREFERRED = %4$L, DELIMITER = %5$L, COLLATABLE = %6$L %7$s)$$,
        format_type(t.oid, NULL), t.oid, typcategory, typispreferred::text, typdelim, (typcollation <> 0)::text,
        CASE WHEN typmodin <> 0 THEN
            ', TYPMOD_IN = dbt_state_engine.opaque_typmod_in, TYPMOD_OUT = dbt_state_engine.opaque_typmod_out' END) AS opaque
    FROM wanted AS w JOIN pg_type AS t ON (t.tableoid, t.oid) = (w.catalog, w.oid)
), functions AS MATERIALIZED (
    SELECT p.tableoid AS catalog, p.*, lanname, format('%s.%I', pronamespace::regnamespace, proname) AS name,
           pg_get_function_arguments(p.oid) AS arguments, pg_get_function_sqlbody(p.oid) AS standard_body
    FROM wanted AS w JOIN pg_proc AS p ON (p.tableoid, p.oid) = (w.catalog, w.oid)
    JOIN pg_language AS l ON l.oid = prolang
), statements (catalog, oid, stage, statement, fallback, name, code) AS (
    SELECT w.*, 0, concat_ws(';',
               CASE WHEN nspname !~ '^pg_' THEN format('CREATE SCHEMA IF NOT EXISTS %I', nspname) END,
               CASE WHEN has_schema_privilege(n.oid, 'USAGE') THEN format('GRANT USAGE ON SCHEMA %I TO PUBLIC', nspname) END),
           NULL, nspname::text, NULL
    FROM wanted AS w JOIN pg_namespace AS n ON (n.tableoid, n.oid) = (w.catalog, w.oid) WHERE nspname !~ '^pg_(toast_)?temp_'

    -- The engine has Postgres's own roles already.
    UNION ALL
    SELECT w.*, 0, format('CREATE ROLE %I', rolname), 'SELECT', rolname, NULL
    FROM wanted AS w JOIN pg_roles AS r ON ('pg_authid'::regclass, r.oid) = (w.catalog, w.oid)

    -- The analysis only needs to tell collations apart.
    UNION ALL
    SELECT w.*, 1, format('CREATE COLLATION IF NOT EXISTS %s.%I (locale = ''C'')', collnamespace::regnamespace, collname),
           NULL, collname, NULL
    FROM wanted AS w JOIN pg_collation AS c ON (c.tableoid, c.oid) = (w.catalog, w.oid)

    UNION ALL
    SELECT catalog, oid, 2, CASE typtype
               WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', name, (
                   SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = types.oid))
               WHEN 'd' THEN format('CREATE DOMAIN %s AS %s %s', name, format_type(typbasetype, typtypmod),
                                    'COLLATE ' || nullif(typcollation, 0)::regcollation)
               WHEN 'r' THEN (SELECT format('CREATE TYPE %s AS RANGE (subtype = %s, multirange_type_name = %s %s)', name,
                                            format_type(rngsubtype, -1), format_type(rngmultitypid, NULL),
                                            ', collation = ' || nullif(rngcollation, 0)::regcollation)
                              FROM pg_range WHERE rngtypid = types.oid)
               ELSE opaque END,
           opaque, typname, NULL
    FROM types WHERE typtype IN ('e', 'd', 'r') OR (typtype = 'b' AND typcategory <> 'A')

    -- A partitioned table is an ordinary one here, and the mirror has only those partitions that SQL names.
    UNION ALL
    SELECT catalog, oid, 2, format(CASE relkind WHEN 'c' THEN 'CREATE TYPE %s AS (%s)'
                                                WHEN 'S' THEN 'CREATE SEQUENCE %s'
                                                WHEN 'f' THEN 'CREATE FOREIGN TABLE %s (%s) SERVER elsewhere'
                                                ELSE 'CREATE TABLE %s (%s)' END, name, columns),
           NULL, relname, NULL
    FROM relations WHERE relkind IN ('r', 'p', 'f', 'S', 'c')

    -- The analysis reads a body, and nothing runs it.  Compiled code has only its signature and volatility.
    UNION ALL
    SELECT catalog, oid, 3, head || coalesce(standard_body, body), head || body, proname,
           CASE WHEN lanname NOT IN ('c', 'internal') THEN concat_ws(' ', prosrc, standard_body, proconfig) END
    FROM functions, format('CREATE %s %s(%s) %s LANGUAGE %s %s ',
             CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END, name, arguments,
             CASE WHEN prokind <> 'p' THEN concat('RETURNS ', pg_get_function_result(oid), CASE prokind WHEN 'w' THEN ' WINDOW' END,
                 CASE provolatile WHEN 'i' THEN ' IMMUTABLE' WHEN 's' THEN ' STABLE' END, CASE WHEN proisstrict THEN ' STRICT' END) END,
             CASE WHEN lanname IN ('c', 'internal') THEN 'c' WHEN lanname IN ('sql', 'plpgsql') THEN lanname ELSE 'other_language' END,
             CASE WHEN proconfig IS NOT NULL THEN 'SET jit = off' END) AS head,
         concat('AS ', CASE WHEN lanname IN ('c', 'internal') THEN $$'$libdir/dbt_state', 'dbt_state_stub'$$
                            ELSE quote_literal(coalesce(standard_body, prosrc)) END) AS body
    WHERE prokind <> 'a'

    UNION ALL
    SELECT catalog, oid, 4, format('CREATE AGGREGATE %s(%s) (%s)', name, coalesce(nullif(arguments, ''), '*'), concat_ws(', ',
               'SFUNC = ' || (SELECT format('%s.%I', pronamespace::regnamespace, proname) FROM pg_proc WHERE oid = aggtransfn),
               'FINALFUNC = ' || (SELECT format('%s.%I', pronamespace::regnamespace, proname) FROM pg_proc WHERE oid = aggfinalfn),
               'STYPE = ' || format_type(aggtranstype, -1), 'INITCOND = ' || quote_literal(agginitval),
               CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END, CASE aggkind WHEN 'h' THEN 'HYPOTHETICAL' END)),
           -- No statement can make some of a later Postgres's own, such as max(record).
           CASE aggkind WHEN 'n' THEN format($$
               CREATE FUNCTION %s(%s) RETURNS %s LANGUAGE c IMMUTABLE AS '$libdir/dbt_state', 'dbt_state_stub';
               SELECT dbt_state_engine.make_aggregate(%L)$$, name, arguments, pg_get_function_result(oid), oid::regprocedure) END,
           proname, NULL
    FROM functions JOIN pg_aggregate ON aggfnoid = oid

    UNION ALL
    SELECT w.*, 4, format('CREATE OPERATOR %s.%s (%s)', oprnamespace::regnamespace, oprname, concat_ws(', ',
               format('FUNCTION = %s.%I', pronamespace::regnamespace, proname),
               'LEFTARG = ' || format_type(nullif(oprleft, 0), -1), 'RIGHTARG = ' || format_type(oprright, -1),
               CASE WHEN oprcanhash THEN 'HASHES' END, CASE WHEN oprcanmerge THEN 'MERGES' END)),
           NULL, '', NULL
    FROM wanted AS w JOIN pg_operator AS o ON (o.tableoid, o.oid) = (w.catalog, w.oid) JOIN pg_proc AS p ON p.oid = oprcode

    -- to_jsonb would call the function of a cast to json, so that one goes by text.
    UNION ALL
    SELECT w.*, 4, format(template, CASE WHEN castmethod = 'b' THEN 'WITHOUT FUNCTION'
                                         WHEN castmethod = 'i' OR casttarget = 'json'::regtype THEN 'WITH INOUT'
                                         ELSE 'WITH FUNCTION ' || castfunc::regprocedure END),
           format(template, 'WITH INOUT'), '', NULL
    FROM wanted AS w JOIN pg_cast AS c ON (c.tableoid, c.oid) = (w.catalog, w.oid),
         format('CREATE CAST (%s) %%s %s',
                replace(format('%s AS %s', format_type(castsource, -1), format_type(casttarget, -1)), '%', '%%'),
                CASE castcontext WHEN 'i' THEN 'AS IMPLICIT' WHEN 'a' THEN 'AS ASSIGNMENT' END) AS template

    UNION ALL
    SELECT w.*, 5, format('CREATE OPERATOR CLASS %s.%I DEFAULT FOR TYPE %s USING %I AS %s, FUNCTION 1 %s',
               opcnamespace::regnamespace, opcname, format_type(opcintype, -1), amname,
               (SELECT string_agg(format('OPERATOR %s %s', amopstrategy, amopopr::regoperator), ', ') FROM pg_amop
                WHERE (amopfamily, amoplefttype, amoprighttype) = (opcfamily, opcintype, opcintype)),
               (SELECT amproc::regprocedure FROM pg_amproc
                WHERE (amprocfamily, amproclefttype, amprocrighttype, amprocnum) = (opcfamily, opcintype, opcintype, 1))),
           NULL, '', NULL
    FROM wanted AS w JOIN pg_opclass AS c ON (c.tableoid, c.oid) = (w.catalog, w.oid) JOIN pg_am AS a ON a.oid = opcmethod

    -- GROUP BY makes use of a primary key, so keys come before views.
    UNION ALL
    SELECT catalog, oid, 6,
           format('ALTER TABLE %s ADD %s (%s) %s', name, CASE WHEN indisprimary THEN 'PRIMARY KEY' ELSE 'UNIQUE' END,
                  (SELECT string_agg(quote_ident(attname), ', ' ORDER BY place)
                   FROM unnest(indkey) WITH ORDINALITY AS k (number, place)
                   JOIN pg_attribute ON (attrelid, attnum) = (indrelid, number) WHERE place <= indnkeyatts),
                  CASE WHEN NOT indimmediate THEN 'DEFERRABLE' END),
           CASE WHEN NOT indisprimary THEN 'SELECT' END, relname, NULL
    FROM relations JOIN pg_index ON indrelid = oid
    WHERE relkind IN ('r', 'p') AND indisunique AND indexprs IS NULL AND indpred IS NULL

    -- A view that the engine cannot read still has its columns, and what it depends on.
    UNION ALL
    SELECT catalog, oid, 7,
           format(template, name, CASE WHEN :reads_views THEN rtrim(pg_get_viewdef(oid), ';') END),
           format(template, name, 'SELECT ' || coalesce(stand_ins, '')) || coalesce((
               SELECT string_agg(DISTINCT format($$;
                   INSERT INTO pg_depend SELECT tableoid, oid, 0, %s, %s, 0, 'n' FROM pg_rewrite WHERE ev_class = %L::regclass$$,
                   refclassid, CASE refclassid WHEN 'pg_class'::regclass THEN format('%L::regclass', refobjid::regclass)
                                               ELSE format('%L::regprocedure', refobjid::regprocedure) END, name), '')
               FROM pg_rewrite AS r JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
               WHERE ev_class = relations.oid AND ev_type = '1' AND refobjid <> ev_class AND refobjid >= 16384
                     AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass)), ''),
           relname, NULL
    FROM relations, concat(CASE relkind WHEN 'v' THEN 'CREATE VIEW %s AS %s'
                                        ELSE 'CREATE MATERIALIZED VIEW %s AS %s WITH NO DATA' END) AS template
    WHERE relkind IN ('v', 'm')

    -- Only the caller's role is ever used, so PUBLIC may do just what that may in the warehouse.
    UNION ALL
    SELECT catalog, oid, 8, concat_ws(';',
               CASE WHEN has_table_privilege(oid, 'SELECT') THEN format('GRANT SELECT ON %s TO PUBLIC', name)
                    WHEN readable IS NOT NULL THEN format('GRANT SELECT (%s) ON %s TO PUBLIC', readable, name) END,
               -- The analysis only asks whether a write can go on to another table, and not how.
               CASE WHEN relispartition OR relkind = 'm' OR passes_writes_on THEN
                   format('UPDATE pg_class SET relispartition = %L, relispopulated = %L, relhastriggers = %L WHERE oid = %L::regclass',
                          relispartition, relispopulated, passes_writes_on, name) END,
               (SELECT string_agg(format('INSERT INTO pg_inherits VALUES (%1$L::regclass, %2$L::regclass, %3$s, false); '
                                         'UPDATE pg_class SET relhassubclass = true WHERE oid = %2$L::regclass',
                                         name, inhparent::regclass, inhseqno), ';')
                FROM pg_inherits WHERE inhrelid = oid)),
           NULL, relname, NULL
    FROM relations WHERE relkind IN ('r', 'p', 'f', 'v', 'm')

    UNION ALL
    SELECT catalog, oid, 8, format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', oid::regprocedure), NULL, proname, NULL
    FROM functions WHERE NOT has_function_privilege(oid, 'EXECUTE')

    -- It only matters that they belong to some extension.
    UNION ALL
    SELECT w.*, 8, CASE catalog WHEN 'pg_proc'::regclass THEN format('ALTER EXTENSION plpgsql ADD ROUTINE %s', oid::regprocedure)
                                ELSE format('ALTER EXTENSION plpgsql ADD %s %s', object.type, object.identity) END,
           'SELECT', '', NULL
    FROM wanted AS w JOIN pg_depend ON (classid, objid, deptype) = (w.catalog, w.oid, 'e'),
         pg_identify_object(catalog, oid, 0) AS object
    WHERE catalog IN ('pg_class'::regclass, 'pg_proc'::regclass)

    -- So that the caller knows of each object that was reached, also if it needs no statement.
    UNION ALL
    SELECT w.*, 9, '', NULL, '', NULL FROM wanted AS w
)
SELECT catalog::int8, oid::int8, stage, statement, fallback, name, code FROM statements
