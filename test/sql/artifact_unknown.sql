-- A node of a type that a later dbt adds must not change unnoticed.
\i test/review.psql
SELECT label, assessed(prod, pr, NULL), assessed(prod, pr, NULL, 'check.p.c') AS accepted
FROM (VALUES ('untouched', part('check.p.c'), part('check.p.c')),
             ('edited', part('check.p.c'), part('check.p.c', 'select 2')),
             ('configured', part('check.p.c'), part('check.p.c', config => '{"level": 2}')),
             ('added', '{}', part('check.p.c')),
             ('removed', part('check.p.c'), '{}'),
             ('no checksum', part('check.p.c', more => '{"checksum": null}'), part('check.p.c', more => '{"checksum": null}')))
     AS cases (label, prod, pr);
-- Expected: pass, pass, block, pass, block, pass, block, pass, block, pass, block, pass
SELECT dbt_state_report(project('prod', '{}'), project('ci', part('check.p.c'))) LIKE '%check.p.c%' AS is_reported;
\i test/review_end.psql
