-- Which rows are the same rows: keys found in the data, renumbered keys, and snapshots.
\i test/review.psql
CREATE FUNCTION paired(prod text, ci text, config jsonb DEFAULT '{}', id text DEFAULT 'm') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL fill('m', prod, ci);
    RETURN (SELECT concat_ws(' | ', status, 'key ' || key::text, format('%s modified, %s added, %s removed', modified, added, removed),
                             nullif(changed_columns, '{}'), 'ignored ' || nullif(ignored_columns, '{}')::text, detail)
            FROM dbt_state_compare(project('prod', part(id, 'old', config)), project('ci', part(id, 'new', config))));
END $$;
\set keyed '{"unique_key": "id"}'

-- The measure is unique too, and comes first, but the sides share more of the other column's values.
SELECT paired('SELECT i * 10 AS cents, i AS n FROM generate_series(1, 100) AS i', 'SELECT cents + (n <= 30)::int AS cents, n FROM prod.m');
SELECT paired('SELECT a, b, c, a * 100 + b * 10 + c AS total FROM generate_series(1, 4) AS a, generate_series(1, 4) AS b, generate_series(1, 4) AS c',
              'SELECT a, b, c, -total AS total FROM prod.m');

-- More rows than a sample holds.  The first column is unique in all but one place.
SELECT paired('SELECT greatest(i, 2) AS almost_id, i::text AS code, 0 AS n FROM generate_series(1, 60000) AS i',
              'SELECT almost_id, code, (almost_id % 100 = 0)::int AS n FROM prod.m');

-- A found key lets a tolerance apply.
SELECT paired('SELECT i AS n, i::float8 AS f FROM generate_series(1, 9) AS i', 'SELECT n, f + 1e-12 AS f FROM prod.m', config)
FROM unnest(ARRAY['{}', '{"meta": {"dbt_state": {"tolerance": 1e-9}}}', '{"meta": {"dbt_state": {"absolute_tolerance": "1e-9"}}}']::jsonb[]) AS config;

-- With no key at all, the columns that differ are still named.  Rows that only come or go name none.
\set repeats 'SELECT i % 2 AS a, i % 3 AS b, 0 AS c, ''x'' AS d, 0 AS e FROM generate_series(1, 60) AS i'
SELECT paired(:'repeats', $$SELECT a, b, a AS c, CASE b WHEN 0 THEN 'y' ELSE d END AS d, e FROM prod.m$$);
SELECT paired(:'repeats', 'SELECT * FROM prod.m WHERE b > 0');

-- The same rows under other ids are still a difference.
\set items 'SELECT row_number() OVER (ORDER BY i) AS id, i * 10 AS cents, ''n'' || i AS name FROM generate_series(1, 100) AS i'
SELECT paired(:'items', 'SELECT 101 - id AS id, cents, name FROM prod.m', :'keyed');
SELECT paired(:'items', 'SELECT id + 1000 AS id, cents, name FROM prod.m', :'keyed');
SELECT paired(:'items', 'SELECT id - 1 AS id, cents, name FROM prod.m WHERE id > 1', :'keyed');
SELECT paired('SELECT *, 0 AS a, 0 AS b, 0 AS c FROM (' || :'items' || ') AS items', 'SELECT 101 - id AS id, cents, name, a, b, c FROM prod.m', :'keyed');

-- Other values under the same ids are not that, nor are flags that change places.
SELECT paired(:'items', $$SELECT id, cents + 1 AS cents, name || '!' AS name FROM prod.m$$, :'keyed');
SELECT paired('SELECT i AS id, i % 2 = 0 AS flag FROM generate_series(1, 100) AS i', 'SELECT id, NOT flag AS flag FROM prod.m', :'keyed');

-- A snapshot is compared by its current rows and its unique_key, under whatever names.
\set fresh 'SELECT 1 AS id, %L AS name, ''z'' AS dbt_scd_id, current_date AS dbt_updated_at, current_date AS dbt_valid_from, %s AS %I'
\set history 'SELECT id, name, name AS dbt_scd_id, since AS dbt_updated_at, since AS dbt_valid_from, until AS %I FROM (VALUES'
\set history :history ' (1, ''old'', date ''2025-01-01'', date ''2026-01-01''), (1, ''new'', ''2026-01-01'', %s)) AS v (id, name, since, until)'
SELECT paired(format(:'history', valid_to, current), format(:'fresh', name, current, valid_to), :'keyed'::jsonb || config::jsonb, 'snapshot.p.m') FROM (VALUES
    ('new', 'dbt_valid_to', 'NULL::date', '{}'),
    ('other', 'dbt_valid_to', 'NULL::date', '{}'),
    ('new', 'Ends At', 'NULL::date', '{"snapshot_meta_column_names": {"dbt_valid_to": "\"Ends At\"", "dbt_scd_id": null}}'),
    ('other', 'dbt_valid_to', $$date '9999-12-31'$$, '{"dbt_valid_to_current": "date ''9999-12-31''"}')) AS cases (name, valid_to, current, config);
SELECT paired($$SELECT i AS id, NULL::date AS dbt_valid_to, initcap((i = 2)::text) AS dbt_is_deleted FROM generate_series(1, 2) AS i$$,
              'SELECT * FROM prod.m WHERE id = 1', :'keyed', 'snapshot.p.m');

-- In large tables a sample may show the key first.  It is still tried on all the rows: here one id that no sample has repeats.
CREATE FUNCTION large_pairing() RETURNS text RETURN (
    SELECT concat_ws(' ', key, modified, added, removed) FROM dbt_state_compare(project('prod', part('m', 'old')), project('ci', part('m', 'new')), sample => 0));
CALL fill('m', 'SELECT id, 0 AS x FROM generate_series(1, 800000) AS id', 'SELECT id, (id % 100 = 0)::int AS x FROM prod.m');
SELECT '{id} 8000 0 0', large_pairing();
INSERT INTO ci.m VALUES (7, 7);
SELECT '0 8001 8000', large_pairing();
-- With no changed row the key is kept too, but not if it pairs none of those that changed.
CALL fill('m', 'SELECT id, 0 AS x FROM generate_series(1, 800000) AS id', 'SELECT * FROM prod.m WHERE id > 1');
SELECT '{id} 0 0 1', large_pairing();
INSERT INTO ci.m VALUES (0, 0);
SELECT '0 1 1', large_pairing();
\i test/review_end.psql
