-- Readies a new private server.  Its database will take the warehouse's name, so no other may have one.
DELETE FROM pg_database WHERE datname <> current_database();
DROP SCHEMA public;
CREATE SCHEMA dbt_state_engine;
GRANT USAGE ON SCHEMA dbt_state_engine TO PUBLIC;
SET LOCAL search_path = dbt_state_engine;
CREATE EXTENSION dbt_state;
GRANT SELECT ON dbt_state_artifacts TO PUBLIC;

-- What the mirror is made with.
CREATE FOREIGN DATA WRAPPER elsewhere;
CREATE SERVER elsewhere FOREIGN DATA WRAPPER elsewhere;
CREATE LANGUAGE other_language HANDLER plpgsql_call_handler;
CREATE FUNCTION opaque_typmod_in(cstring[]) RETURNS int4
    LANGUAGE c IMMUTABLE STRICT AS '$libdir/dbt_state', 'dbt_state_opaque_typmod_in';
CREATE FUNCTION opaque_typmod_out(int4) RETURNS cstring
    LANGUAGE c IMMUTABLE STRICT AS '$libdir/dbt_state', 'dbt_state_opaque_typmod_out';

-- A column of a view that could not be mirrored.  To the masks, such a body may read anything.
CREATE FUNCTION unmirrored_column() RETURNS text LANGUAGE plpgsql AS 'BEGIN EXECUTE NULL; END';

-- The analyzer needs no more of an aggregate than its signature, so the rest is that of count(*).
CREATE FUNCTION make_aggregate(stub regprocedure) RETURNS void LANGUAGE sql AS $$
    UPDATE pg_proc SET prokind = 'a' WHERE oid = stub;
    INSERT INTO pg_aggregate SELECT (jsonb_populate_record(a, jsonb_build_object('aggfnoid', stub::oid))).*
    FROM pg_aggregate AS a WHERE aggfnoid = 'count()'::regprocedure
$$;

CREATE FUNCTION has_succeeded(statement text) RETURNS bool LANGUAGE plpgsql STRICT AS $$
BEGIN
    EXECUTE statement;
    RETURN true;
EXCEPTION WHEN OTHERS THEN
    RETURN false;
END $$;

-- One statement may need a later one, so it goes over those that failed for as long as that helps, and then
-- does so again with their fallbacks.  Returns the positions of those that are left, counted from 1.
CREATE FUNCTION run_statements(statements text[], fallbacks text[]) RETURNS int4[] LANGUAGE plpgsql AS $$
DECLARE
    failed int4[] := ARRAY(SELECT generate_subscripts(statements, 1));
    tried int4[];
    takes_fallbacks bool;
    place int4;
BEGIN
    FOREACH takes_fallbacks IN ARRAY ARRAY[false, true] LOOP
        LOOP
            tried := failed;
            failed := '{}';
            FOREACH place IN ARRAY tried LOOP
                CONTINUE WHEN dbt_state_engine.has_succeeded(statements[place]);
                CONTINUE WHEN takes_fallbacks AND dbt_state_engine.has_succeeded(fallbacks[place]);
                failed := failed || place;
            END LOOP;
            EXIT WHEN failed = tried;
        END LOOP;
    END LOOP;
    RETURN failed;
END $$;
