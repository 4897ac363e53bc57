-- column:MODEL.COLUMN in accept.
\i test/review.psql
CREATE TABLE orders AS SELECT i AS id, i * 10 AS amount, 'new'::text AS status FROM generate_series(1, 9) AS i;

CREATE FUNCTION accepted(columns text, accept text, config jsonb DEFAULT '{}') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    old text := 'select id, amount, status from review.orders';
    new text := format('select %s from review.orders', columns);
    mart text := 'select id, amount * 2 as twice, status from <side>.m';
BEGIN
    CALL fill('m', old, new);
    CALL fill('mart', replace(mart, '<side>', 'prod'), replace(mart, '<side>', 'ci'));
    RETURN brief(dbt_state_review(project('prod', compiled('m', old, config) || compiled('mart', mart, '{}', '{m}')),
                                  project('ci', compiled('m', new, config) || compiled('mart', mart, '{}', '{m}')),
                                  'state:affected', run_results => built('m', 'mart'), accept => accept));
END $$;

SELECT want, accepted(columns, accept) FROM (VALUES
    ('pass', 'id, amount + 1 as amount, status', 'column:m.amount+'),
    ('pass', 'id, amount + 1 as amount, status', 'column:model.p.m.AMOUNT,column:p.mart."twice"'),
    ('mart blocks', 'id, amount + 1 as amount, status', 'column:m.amount'),
    ('both block', 'id, amount + 1 as amount, upper(status) as status', 'column:m.amount+'),
    ('pass', 'id, amount::int8, status', 'column:m.amount+'),
    ('pass', 'id, amount, status, 1 as extra', 'column:m.extra'),
    ('m blocks', 'id, amount, status, 1 as extra, 2 as more', 'column:m.extra'),
    ('pass', '-id as id, -amount as amount, upper(status) as status', 'column:m.id+ column:m.amount+ column:m.status+'),
    ('both block', 'distinct 1 as id, 1 as amount, status', 'column:m.id+ column:m.amount+ column:m.status+'),
    ('both block', 'distinct on (id / 2) id, amount + 1 as amount, status', 'column:m.amount+')) AS cases (want, columns, accept);
-- Expected: pass, pass, block, block, pass, pass, block, pass, block, block

-- If the column is the key, the other columns must still hold the same rows.
SELECT want, accepted(columns, 'column:m.id+', '{"unique_key": "id"}')
FROM (VALUES ('pass', '-id as id, amount, status'), ('both block', '-id as id, amount + 1 as amount, status')) AS cases (want, columns);
-- Expected: pass, block

SET client_min_messages = warning;
SELECT left(accepted('id, amount, status', accept), 0) FROM unnest('{column:m.nope,column:nope.id}'::text[]) AS accept;
SELECT failure(format('SELECT accepted(%L, %L)', 'id, amount, status', accept))
FROM unnest('{column:m,column:m.,column:m+.id}'::text[]) AS accept;
\i test/review_end.psql
