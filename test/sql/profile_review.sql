-- Which way a review says that a column's extremes and total have moved.
\i test/review.psql
CALL fill('m', $$SELECT 1 AS id, 1e18::numeric AS large, interval '2 days' AS wait, interval '-2 hours' AS early,
                        timestamp '2026-01-01' AS moment, date '2026-01-01' AS retyped, 1::float8 AS not_a_number$$,
               $$SELECT 1 AS id, 1e18 + 0.01 AS large, interval '1 year' AS wait, interval '-3 hours' AS early,
                        timestamp '2026-01-01 00:00:00.5' AS moment, timestamp '2026-01-02' AS retyped, 'NaN'::float8 AS not_a_number$$);
SELECT key, value #>> '{max_change,direction}' AS max, value #>> '{sum_change,direction}' AS sum
FROM dbt_state_review(project('prod', compiled('m', 'select 1 as id', '{"unique_key": "id"}')),
                      project('ci', compiled('m', 'select 2 as id', '{"unique_key": "id"}')), 'm', run_results => built('m')) AS review,
     jsonb_each(review #> '{models,0,profiles}');
\i test/review_end.psql
