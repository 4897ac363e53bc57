-- Every answer recorded from dbt ls.  A disagreement shows as a row.
SET client_min_messages = error;

CREATE FUNCTION pg_temp.answer(pr jsonb, query jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_agg(unique_id), '[]')
            FROM dbt_state_select(
                doc('prod'), pr, query ->> 'selector', query ->> 'exclude',
                translate(query ->> 'resource_types', '[]', '{}')::text[], query ->> 'indirect_selection',
                doc('run_results'), doc('prod_sources'), doc('pr_sources')));
EXCEPTION
    WHEN invalid_parameter_value THEN RETURN '"error"';
    WHEN integrity_constraint_violation THEN RETURN '"ContractBreakingChangeError"';
END $$;

CREATE TEMP TABLE compared AS
SELECT name, query, pg_temp.answer(doc(name), query) AS ours,
       CASE WHEN jsonb_typeof(answer) = 'string' AND answer <> '"ContractBreakingChangeError"' THEN '"error"'
            ELSE answer END AS dbts
FROM (SELECT 'pr', query - 'answer', query -> 'answer' FROM jsonb_array_elements(doc('answers')) AS query
      UNION ALL
      SELECT name, jsonb_build_object('selector', key, 'indirect_selection', 'empty'), value
      FROM scenarios, jsonb_each(answers)) AS recorded (name, query, answer);

SELECT count(*) AS answers, count(*) FILTER (WHERE jsonb_typeof(dbts) = 'string') AS errors,
       count(*) FILTER (WHERE dbts = '[]') AS empty
FROM compared;
SELECT * FROM compared WHERE ours <> dbts;
