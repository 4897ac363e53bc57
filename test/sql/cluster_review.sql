-- A pull request whose prod is on another server, reached through schema_map.
\set socket `echo "$PGHOST"`
\set home :DBNAME
\c postgres - - 5433
CREATE DATABASE live;
\c live
\set ECHO none
\i examples/shop/load.sql
\set ECHO all
\c :home - - 5432
\i test/shop.psql
SELECT replace(:'prod', '"database":"shop"', '"database":"live"') AS prod \gset
CREATE TABLE local_answer AS SELECT * FROM dbt_state_compare(replace(:'prod', '"live"', '"shop"')::jsonb, :'pr', 'state:modified+');

-- The same schema names here are not prod's.
SELECT DISTINCT status FROM dbt_state_compare(:'prod', :'pr', 'fct_orders revenue_daily');

DROP SCHEMA analytics, analytics_finance CASCADE;
CREATE EXTENSION postgres_fdw;
CREATE SERVER live FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'socket', port '5433', dbname 'live', extensions 'dbt_state');
CREATE USER MAPPING FOR CURRENT_USER SERVER live;
CREATE SCHEMA live;
IMPORT FOREIGN SCHEMA analytics FROM SERVER live INTO live;
IMPORT FOREIGN SCHEMA analytics_finance FROM SERVER live INTO live;
\set map '{"live.analytics": "live", "live.analytics_finance": "live"}'
SELECT unique_id, status, modified, remote IN (SELECT local_answer FROM local_answer) AS as_local
FROM (SELECT * FROM dbt_state_compare(:'prod', :'pr', 'state:modified+', schema_map => :'map')) AS remote;
SELECT kind, count(*) FROM dbt_state_drift(:'prod', :'map') GROUP BY 1;
\i test/shop_end.psql
