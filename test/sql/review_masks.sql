-- Personal data, and whatever is made from it, stays out of samples, profiles and errors.
\i test/review.psql
CREATE TABLE people AS SELECT i AS id, 'secret' || i AS "Email", 7000 + i % 2 AS salary, 'town' AS city FROM generate_series(1, 4) AS i;
\set all 'select id, "Email", salary, city from review.people'
\set below 'select id, upper("Email") as contact, salary * 2 as cost, city from <side>.m'
CALL fill('m', :'all', $$SELECT id, "Email" || '!' AS "Email", salary + 1 AS salary, 'city' AS city FROM people$$);
CALL fill('child', replace(:'below', '<side>', 'prod'), replace(:'below', '<side>', 'ci'));

CREATE FUNCTION marked(sql text, columns jsonb, child jsonb DEFAULT compiled('child', :'below', '{"unique_key": "id"}', '{m}')) RETURNS jsonb
RETURN compiled('m', sql, '{"unique_key": "id"}', more => jsonb_build_object('columns', columns)) || child;
CREATE FUNCTION samples(prod jsonb, pr jsonb) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' ', unique_id, samples #> '{0,row_key}', samples #> '{0,prod_row}', samples #> '{0,ci_row}')
    FROM dbt_state_compare(project('prod', prod), project('ci', pr), 'm+', sample => 1)
$$;
\set edited :all ' where id > 0'
\set tagged '{"email": {"tags": ["PII"]}, "salary": {"config": {"meta": {"contains_pii": true}}}}'

SELECT samples(marked(:'all', '{}'), marked(:'edited', '{}'));
SELECT samples(marked(:'all', '{}'), marked(:'edited', :'tagged'));

-- A pull request cannot unmask a column by removing its mark.  A key is masked too.
SELECT samples(marked(:'all', '{"id": {"meta": {"dbt_state": {"sensitive": true}}}}'), marked(:'edited', '{}'));

-- A mark on a source counts for the model whose table that source names.
\set twin '{"source_name": "raw", "identifier": "m", "columns": {"salary": {"tags": ["pii"]}}}'
SELECT samples(marked(:'all', '{}') || twin, marked(:'edited', '{}') || twin) FROM part('source.p.m', more => :'twin') AS twin;

-- Where the lineage is not known, all is masked.
SELECT samples(marked(:'all', :'tagged', part('child', parents => '{m}')), marked(:'edited', :'tagged', part('child', parents => '{m}')));

-- A masked column's profile has only counts.
CREATE VIEW reviewed AS SELECT dbt_state_review(project('prod', marked(:'all', :'tagged')), project('ci', marked(:'edited', :'tagged')),
                                                'm+', sample => 20, run_results => built('m', 'child')) AS review;
SELECT key, value FROM reviewed, jsonb_each(review #> '{models,0,profiles}');
SELECT review::text ~* 'secret|700[012]|1400' AS leaks, dbt_state_render(review) ~ 'town' AS shows_the_rest FROM reviewed;

-- An error near personal data is not quoted, even with a sample.
\set failure '{"message": "Database Error in model child\\n  invalid input syntax for type integer: \\"secret1\\""}'
SELECT dbt_state_review(project('prod', marked(:'all', columns)), project('ci', marked(:'edited', columns)), sample => 1,
                        run_results => run(outcome('child', 'error', more => :'failure'))) #>> '{findings,0,cause}'
FROM unnest(ARRAY['{}', :'tagged']::jsonb[]) AS columns;
SELECT dbt_state_amend_review(review, run_results => run(outcome('child', 'error', more => :'failure')), sample => 1) #>> '{findings,0,cause}' FROM reviewed;

-- So may a string in the code of such a model be.
SELECT dbt_state_review(project('prod', marked(:'all', columns)), project('ci', marked(sql, columns))) #>> '{nodes,0,edits,0,lines,1}'
FROM unnest(ARRAY['{}', :'tagged']::jsonb[]) AS columns,
     unnest(ARRAY[$$select 'secret1' from {{ ref('people') }} where a = 'x{{ var('v') }}y' or b$$, $$select 1 -- secret's 'open$$]) AS sql;
-- A string may span lines, and a quote may be escaped.
SELECT 'f', dbt_state_review(project('prod', marked(:'all', :'tagged')), project('ci', marked(sql, :'tagged'))) #>> '{nodes,0,edits}' ~ 'secret'
FROM unnest(ARRAY[E'select ''a\nsecret\nb''', $$select E'\'secret'$$, 'select $x$secret$x$', $$/* it's */ select 'secret'$$]) AS sql;

-- The two ends of a window are values too, with a sample or without.
CALL fill('m', $$SELECT i AS id, date '1971-03-04' + i AS born FROM generate_series(1, 4) AS i$$, 'SELECT * FROM prod.m WHERE id > 1');
SELECT columns, window_start, window_end, substring(dbt_state_report(prod, pr, run_results => run()) FROM '(?i)the window on[^;.]*')
FROM unnest('{"{}", "{\"born\": {\"tags\": [\"pii\"]}}"}'::jsonb[]) AS columns, jsonb_build_object('columns', columns) AS more,
     project('prod', part('m', 'old', '{"event_time": "born"}', more => more)) AS prod,
     project('ci', part('m', 'new', '{"event_time": "born"}', more => more)) AS pr, dbt_state_compare(prod, pr, sample => 0);
\i test/review_end.psql
