-- Comparisons while another connection changes the tables.  The changes are seeded, but their
-- timing is not: whenever they fall, an answer must be a state that existed, or SQLSTATE 40001.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS dblink;
CREATE EXTENSION IF NOT EXISTS postgres_fdw;
\set socket `echo "$PGHOST"`
CREATE SCHEMA concurrent;
SET search_path = concurrent, public;
SELECT dblink_connect('changer', format('host=%s dbname=%s options=-csearch_path=concurrent', :'socket', current_database()));
CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'socket', dbname :'DBNAME');
CREATE USER MAPPING FOR CURRENT_USER SERVER itself;

-- Each change keeps 300 rows in "events", by moving them between its partitions in one transaction.
CREATE TABLE events (id int, part int) PARTITION BY LIST (part);
CREATE TABLE home PARTITION OF events FOR VALUES IN (0);
INSERT INTO events SELECT i, 0 FROM generate_series(1, 300) AS i;
CREATE TABLE guest AS SELECT i AS id, 1 AS part FROM generate_series(1, 100) AS i;
CREATE TABLE archive AS SELECT i AS id, 2 AS part FROM generate_series(101, 150) AS i;
CREATE FOREIGN TABLE stranger (id int, part int) SERVER itself OPTIONS (table_name 'archive');
CREATE VIEW over_events AS SELECT id FROM events;
CREATE TABLE plain AS SELECT id FROM events;

CREATE PROCEDURE attach_or_detach(name text, part int) LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT relispartition FROM pg_class WHERE oid = name::regclass) THEN
        EXECUTE format('ALTER TABLE events DETACH PARTITION %I; INSERT INTO home SELECT id, 0 FROM %1$I', name);
    ELSE
        EXECUTE format('ALTER TABLE events ATTACH PARTITION %I FOR VALUES IN (%s); DELETE FROM home WHERE id IN (SELECT id FROM %1$I)', name, part);
    END IF;
END $$;

CREATE PROCEDURE change(seed float8, changes int) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(seed);
    FOR i IN 1..changes LOOP
        CASE floor(random() * 7)
        WHEN 0, 1 THEN CALL attach_or_detach('guest', 1);
        WHEN 2 THEN CALL attach_or_detach('stranger', 2);
        WHEN 3 THEN
            CREATE TABLE fresh AS SELECT id FROM plain;
            DROP TABLE plain;
            ALTER TABLE fresh RENAME TO plain;
        WHEN 4 THEN
            CREATE TEMPORARY TABLE kept ON COMMIT DROP AS TABLE home;
            TRUNCATE home;
            INSERT INTO home TABLE kept;
        WHEN 5 THEN EXECUTE format('ALTER TABLE plain ALTER id TYPE %s', CASE i % 2 WHEN 0 THEN 'int' ELSE 'bigint' END);
        ELSE EXECUTE format('ALTER TABLE plain ADD c%s int DEFAULT 1', i);
        END CASE;
        COMMIT;
        PERFORM pg_sleep(random() * 0.004);
    END LOOP;
END $$;

CREATE TABLE wanted AS SELECT id FROM events;
CREATE TABLE answers (answer text);
CREATE FUNCTION answer(name text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT format('%s rows, %s the same, %s listed', prod_rows, identical,
                          (SELECT count(*) FROM dbt_state_diff(name::regclass, 'wanted', '{id}', columns => '{id}')))
            FROM dbt_state_diff_summary(name::regclass, 'wanted', '{id}', columns => '{id}'));
EXCEPTION WHEN serialization_failure THEN
    RETURN SQLSTATE;
END $$;

SET client_min_messages = error;
SELECT dblink_send_query('changer', 'CALL change(0.42, 200)');
DO $$
DECLARE
    turn int := 0;
BEGIN
    WHILE dblink_is_busy('changer') = 1 LOOP
        PERFORM set_config('default_transaction_isolation', CASE turn % 2 WHEN 0 THEN 'repeatable read' ELSE 'read committed' END, false);
        COMMIT;
        PERFORM pg_sleep(0.002);
        INSERT INTO answers VALUES (answer(('{events,over_events,plain}'::text[])[1 + turn % 3]));
        turn := turn + 1;
    END LOOP;
END $$;
RESET default_transaction_isolation;
SELECT * FROM dblink_get_result('changer') AS result (status text);
INSERT INTO answers SELECT answer(name) FROM unnest('{events,over_events,plain}'::text[]) AS name;
SELECT DISTINCT answer FROM answers WHERE answer <> '40001';

DROP SCHEMA concurrent CASCADE;
DROP EXTENSION postgres_fdw CASCADE;
