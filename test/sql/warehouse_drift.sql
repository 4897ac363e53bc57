-- dbt_state_drift, on the example's tables.
SELECT doc('prod') #> '{nodes,model.shop.fct_orders}' AS model, doc('prod') -> 'metadata' AS metadata \gset
\i test/shop.psql
SELECT * FROM dbt_state_drift(:'prod');

DROP TABLE analytics.revenue_with_tax, analytics.dim_customers_v3;
CREATE VIEW analytics.dim_customers_v3 AS TABLE analytics.dim_customers_v2;
CREATE TABLE analytics."Old model" (id serial PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE analytics.old_part PARTITION OF analytics."Old model" DEFAULT;
CREATE TABLE raw.not_ours ();
ALTER TABLE raw.orders RENAME id TO order_id;
ALTER TABLE analytics.stg_orders RENAME status TO statuses;
ALTER TABLE analytics.fct_orders DROP ordered_at, ALTER status TYPE varchar(10), ALTER order_id TYPE bigint;
BEGIN READ ONLY;
SELECT * FROM dbt_state_drift(:'prod');
COMMIT;

-- One model with one column, against a table that the test makes.
CREATE SCHEMA s;
CREATE TYPE s.mood AS ENUM ();
CREATE DOMAIN s.price AS numeric(10, 2);
CREATE FUNCTION drift(definition text, node jsonb, base jsonb DEFAULT :'model', metadata jsonb DEFAULT :'metadata')
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'CREATE TABLE s.' || definition;
    SELECT string_agg(kind || ' (' || severity || ')', ', ') INTO result FROM dbt_state_drift(jsonb_build_object(
        'metadata', metadata, 'nodes', jsonb_build_object('model.shop.m',
        base || '{"schema": "s", "alias": "m", "relation_name": null, "columns": {}}' || node)));
    EXECUTE 'DROP TABLE s.' || split_part(definition, ' ', 1);
    RETURN result;
END $$;

SELECT actual, declared, drift(format('m (c %s)', actual), jsonb_build_object('columns', jsonb_build_object('c', jsonb_build_object('data_type', declared))))
FROM (VALUES ('integer', 'int'), ('int4', ' INTEGER '), ('text', 'string'), ('varchar(5)', 'character varying'),
             ('numeric(10,2)', 'DECIMAL(10, 2)'), ('timestamptz', 'timestamp with time zone'), ('int[]', 'integer[]'),
             ('s.mood', 'mood'), ('s.mood', 's.mood'), ('s.mood[]', 'MOOD[]'), ('s.price', 'numeric(10,2)'), ('int', ''),
             ('int', 'bigint'), ('text', 'varchar'), ('varchar(5)', 'text'), ('text', 'varchar(5)'), ('text[]', 'varchar[]'),
             ('varchar(5)', 'varchar(9)'), ('text[]', 'varchar'), ('char(5)', 'text'), ('numeric', 'numeric(10,2)'), ('timestamp', 'timestamptz'),
             ('int', 'number'), ('int', 'int); DROP TABLE raw.orders; --'), ('int', 'struct<a int>')) AS types (actual, declared);

SELECT definition, node, drift(definition, node::jsonb)
FROM (VALUES ('"M" ()', '{"alias": "M"}'),
             ('m ()', '{"alias": "M"}'),
             ('m ()', '{"alias": "M", "schema": "S", "relation_name": "\"shop\".S.M"}'),
             ('m (amount int)', '{"columns": {"AMOUNT": {}}}'),
             ('m ("Amount" int)', '{"columns": {"Amount": {"quote": true}}}'),
             ('m (amount int)', '{"columns": {"Amount": {"quote": true}}}'),
             ('m ()', '{"columns": {"ctid": {}}}'),
             ('m ()', '{"config": {"materialized": "materialized_view"}}'),
             ('m ()', '{"config": {"materialized": "custom"}}'),
             ('m ()', '{"database": null}'),
             ('m ()', '{"database": "live"}')) AS nodes (definition, node);
SELECT drift('m (c int)', '{"contract": {"enforced": false}, "columns": {"c": {"data_type": "date"}}}') AS without_contract;

-- The view under a versioned model's bare name belongs to it only if its config asks for one.
CREATE TABLE s.fct_orders ();
SELECT node, drift('m ()', '{"version": 2, "latest_version": 2}' || node)
FROM unnest(ARRAY['{"config": {"materialized": "table", "latest_version_pointer": {"enabled": true}}}',
                  '{"config": {"materialized": "table", "latest_version_pointer": true}}',
                  '{"config": {"materialized": "table", "latest_version_pointer": {"enabled": null, "alias": null}}}',
                  '{"config": {"materialized": "table", "latest_version_pointer": {"enabled": true, "alias": "x"}}}',
                  '{"config": {"materialized": "table", "latest_version_pointer": {"enabled": true}}, "version": 1}']::jsonb[]) AS node;
SELECT drift('m ()', '{"version": 2, "latest_version": 2}', metadata => :'metadata'::jsonb || '{"dbt_version": "2.0.0"}') AS on_by_default_in_dbt2;
DROP TABLE s.fct_orders;

SELECT drift(repeat('x', 63) || ' ()', jsonb_build_object('alias', repeat('x', 70))) AS long_name;

SELECT kind, count(*) FROM dbt_state_drift(replace(:'prod', '"database":"shop"', '"database":"live"')::jsonb, '{"live.raw": "raw"}')
GROUP BY 1 ORDER BY 1;
SELECT dbt_state_drift(NULL);
\i test/shop_end.psql
