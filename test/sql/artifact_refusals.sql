-- What would fail when it is used is refused when it is saved.
SELECT failure(format('SELECT dbt_state_save(%L, %L)', 'refusals', coalesce(jsonb_set(doc(name), path::text[], value::jsonb), doc(name) #- path::text[])))
FROM (VALUES ('prod', '{nodes,model.shop.fct_orders,schema}', NULL),
             ('prod', '{nodes,model.shop.fct_orders,fqn}', NULL),
             ('prod', '{nodes,model.shop.fct_orders,config,materialized}', '1'),
             ('prod', '{nodes,model.shop.fct_orders,depends_on,macros}', '[1]'),
             ('prod', '{nodes,model.shop.fct_orders,contract,enforced}', '"yes"'),
             ('prod', '{nodes,model.shop.fct_orders,constraints}', '[{}]'),
             ('prod', '{nodes,model.shop.fct_orders,columns,status,data_type}', '[]'),
             ('prod', '{nodes,model.shop.fct_orders,deprecation_date}', '"soon"'),
             ('prod', '{nodes,seed.shop.country_codes,checksum}', '"x"'),
             ('prod', '{macros,macro.shop.round_money,depends_on}', '[]'),
             ('prod', '{disabled}', '{"model.shop.x": {}}'),
             ('prod', '{selectors}', '{"x": 1}'),
             ('run_results', '{results,0,execution_time}', '"slow"'),
             ('prod_sources', '{results,0,snapshotted_at}', '"today"')) AS faults (name, path, value);
SELECT count(*) FROM dbt_state_artifacts WHERE environment = 'refusals';

-- All that real dbt wrote is accepted.
SELECT DISTINCT (dbt_state_inspect(doc)).kind FROM artifacts WHERE doc ? 'metadata' ORDER BY 1;
