-- The report.  The docs hold that of the example as it is.
\i test/review.psql
\set keyed '{"unique_key": "id"}'
CREATE FUNCTION report(ci text, sample bigint DEFAULT 0, config jsonb DEFAULT :'keyed') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP TABLE ci.m; CREATE TABLE ci.m AS %s', ci);
    RETURN split_part(dbt_state_report(project('prod', part('m', E'a\nb\nc\nd\ne', config)), project('ci', part('m', E'a\r\nB\r\nc\r\ne', config)),
                                       sample => sample, run_results => run()), '<details>', 1);
END $$;
CALL fill('m', $$SELECT i AS id, i + 0.49 AS amount, date '2026-01-01' + i % 10 AS day, 'k' || i % 3 AS kind FROM generate_series(1, 1000) AS i$$, 'SELECT');

-- The first screen tells a rounding from a hundredfold and from an emptied column.
SELECT substring(report(format('SELECT id, %s AS amount, day, kind FROM prod.m', amount)) FROM '- `m`[^\n]*')
FROM unnest(ARRAY['round(amount)', 'amount * 100', 'NULL::numeric', '-amount', 'amount + (id = 1)::int / 1e9', '1001.98 - amount']) AS amount;

-- Values appear only on request.
\set changed 'SELECT id, least(amount, 800) AS amount, day + id / 1000 AS day, nullif(kind, ''k0'') AS kind FROM prod.m WHERE id > 2'
SELECT report(:'changed');
-- Expected: block
SELECT substring(report(:'changed', 1) FROM '\| Column \| Measure.*');

-- A histogram is drawn only if it shows the change.
SELECT drawn, report(format('SELECT id, %s AS amount, day, kind FROM prod.m', amount)) ~ '█'
FROM (VALUES (false, 'amount + (id = 5)::int / 1e9'), (true, 'amount / 2')) AS cases (drawn, amount);

-- Columns alone, a window, and a key that is not unique.
SELECT substring(report('SELECT id::bigint, amount, day, 1 AS channel FROM prod.m') FROM '- `m`.*');
SELECT substring(report($$SELECT * FROM prod.m WHERE day < '2026-01-09' UNION ALL SELECT * FROM prod.m WHERE id = 1$$,
                        config => '{"unique_key": "id", "event_time": "day"}') FROM '- Of.*');

-- A large table's distinct counts are estimated, and the report says so.
CALL fill('m', 'SELECT i AS id, i % 50 AS n FROM generate_series(1, 50000) AS i', 'SELECT');
SELECT regexp_replace(substring(report('SELECT id, n / 10 AS n FROM prod.m') FROM '\| `n`.*'), '`[▁-█]+`', 'bars', 'g');

-- The total of a column of ids means nothing.
CALL fill('m', 'SELECT i AS id, i AS customer_id, i AS paid FROM generate_series(1, 10) AS i', 'SELECT');
SELECT substring(report('SELECT id, customer_id / 2 AS customer_id, paid / 2 AS paid FROM prod.m') FROM pattern)
FROM unnest(ARRAY['- `m`[^\n]*', '\| `customer_id`.*']) AS pattern;

-- A column that cannot be measured is still reported.
CALL fill('m', 'SELECT i AS id, 1e308::float8 AS n FROM generate_series(1, 2) AS i', 'SELECT');
SELECT substring(report('SELECT id, -n AS n FROM prod.m') FROM '- Of.*');

-- An edit that changes rows comes before one that only changes columns, even below it.  Many harmless edits share a line.
-- A long diff shows both what goes and what comes.
CALL fill('m', 'SELECT 1 AS id', 'SELECT 1::bigint AS id');
CALL fill('child', 'SELECT 1 AS id', 'SELECT 2 AS id');
CREATE FUNCTION edits(word text) RETURNS jsonb LANGUAGE sql AS $$
    SELECT part('m', word) || part('child', repeat(word || E'\n', 20), parents => '{m}') || jsonb_object_agg(key, value)
    FROM generate_series(1, 4) AS i, jsonb_each(compiled('same' || i, 'select 1 -- ' || word))
$$;
SELECT split_part(dbt_state_report(project('prod', edits('old')), project('ci', edits('new')), run_results => built('m', 'child')), '- Of', 1);
-- Expected: block

-- Failures come first.  A name that two nodes share gives way to the unique_id.
CALL fill('m', 'SELECT 1 AS id', 'SELECT 1 AS id');
SELECT dbt_state_report(project('prod', part('m', 'old') || part('model.q.twin', 'old') || part('gone')),
                        project('ci', part('m', 'new') || part('model.q.twin', 'new') || part('twin', parents => '{model.q.twin}') || part('test.p.t')),
                        run_results => run(outcome() || outcome('model.q.twin', 'error', more => '{"message": "Compilation Error: no macro \"a b\" @all"}')
                                           || outcome('twin', 'skipped') || outcome('test.p.t', 'fail')), accept => 'gone');
-- Expected: block

-- An ephemeral model stands by its readers, and to read one is no edit.  Only a report that blocks has a graph.
CREATE FUNCTION inlining(value text, comment text) RETURNS jsonb RETURN
    compiled('e', format('select %s as id', value), '{"materialized": "ephemeral"}')
    || compiled('m', format('with __dbt__cte__e as (select %s as id) select id from __dbt__cte__e%s', value, comment), parents => '{e}',
                more => jsonb_build_object('raw_code', 'select id from e' || comment));
CREATE FUNCTION inlined_edit(value text, comment text DEFAULT '', accept text DEFAULT NULL) RETURNS text RETURN
    dbt_state_report(project('prod', inlining('1', '')), project('ci', inlining(value, comment)), 'state:affected', run_results => run(), accept => accept);
SELECT substring(report FROM '(.*?)\n\n(?:<details>|### To)'), report ~ 'mermaid' FROM inlined_edit('1 + 0') AS report;
-- Expected: pass
UPDATE ci.m SET id = 2;
SELECT substring(report FROM '(.*?)\n\n(?:<details>|### To)'), report ~ 'mermaid' FROM unnest(ARRAY['', ' /* a comment */']) AS comment, inlined_edit('2', comment) AS report;
-- Expected: block, block

-- The text that a report gives to paste clears it.
SELECT split_part(inlined_edit('2', accept => substring(inlined_edit('2') FROM $$--accept '(.*?)'$$)), E'\n', 1);
-- Expected: pass

-- A rendered config may hold a secret, so only its name is given.
SELECT review::text ~ 'hunter' AS leaks, review #> '{nodes,0,edits}' FROM dbt_state_review(
    project('prod', part('m', more => '{"config": {"grants": {"select": ["hunter1"]}}}')),
    project('ci', part('m', more => '{"config": {"grants": {"select": ["hunter2"]}}}'))) AS review;

-- Names, code and values stay text.
CALL fill('t', $$SELECT 1 AS id, 'plain' AS "a|`b` @team"$$, $$SELECT 1 AS id, E'<img src=x> | ``@all``\n# heading \\|' AS "a|`b` @team"$$);
CREATE FUNCTION many(code text, names text[]) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_object_agg(key, value)
    FROM unnest(names) WITH ORDINALITY AS u (name, n),
         jsonb_each(part(name, code, '{"unique_key": "id"}', names[greatest(1, n - 8):n - 1], '{"alias": "t", "relation_name": null}'))
$$;
SELECT dbt_state_report(project('prod', many('a', names)), project('ci', many(E'```\n</details> @all', names)), 'fqn:*', 'below', sample => 5, run_results => built(VARIADIC names))
FROM (SELECT ARRAY[E'x"]; click n1 | `y`\n```<b>@me _注文_', 'below']) AS hostile (names);
-- Expected: block
SELECT substring(dbt_state_render(dbt_state_amend_review('{}', jsonb_build_array(jsonb_build_object('kind', 'step_failed', 'detail', detail)))) FROM 'failed:\*\* ([^\n]*) Mend')
FROM unnest(ARRAY['@all #1 GH-2 (a_b), www.a.b http://a <b> *c* [d](e) :smile: &amp; 1234567 \', 'an "open quote @all', E'two\nlines; f(x). `a`']) AS detail;

-- A change to 1,000 models stays within GitHub's limit, keeps its findings, drops decoration, and says what it left out.
CREATE TABLE large AS SELECT dbt_state_review(project('prod', many('a', names)), project('ci', many('b', names)), sample => 20, run_results => built(VARIADIC names)) AS review
FROM (SELECT ARRAY(SELECT 'model_with_quite_a_long_name_' || generate_series(1, 1000))) AS m (names);
SELECT length(report) BETWEEN 40000 AND 65536 AS fits, report ~ 'The data differs' AS has_findings, report ~ 'Sample|mermaid' AS has_decoration,
       split_part(report, E'\n', 1), (SELECT string_agg(m[1], E'\n') FROM regexp_matches(report, '\n(\*[^\n]*left out[^\n]*)', 'g') AS m)
FROM large, dbt_state_render(review) AS report;
-- Expected: block

-- Its graph stays within Mermaid's.
SELECT (SELECT count(*) FROM regexp_matches(report, '-->', 'g')) AS edges, (SELECT string_agg(m[1], ' ') FROM regexp_matches(report, '\n(\*[^\n]*left out[^\n]*)', 'g') AS m)
FROM large, dbt_state_render(review - 'origins' - 'models' - 'nodes') AS report;
\i test/review_end.psql
