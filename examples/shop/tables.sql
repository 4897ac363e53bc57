-- What dbt builds for the example: prod in schema analytics, and the pull request in ci_pr_1.
-- It stands in for dbt, so that the example runs without it.  Load raw.sql first.
CREATE SCHEMA analytics;
CREATE SCHEMA analytics_finance;
CREATE SCHEMA ci_pr_1;
CREATE SCHEMA ci_pr_1_finance;

CREATE TABLE analytics.country_codes (code text, country text);
\copy analytics.country_codes FROM 'examples/shop/project/seeds/country_codes.csv' (FORMAT csv, HEADER)
CREATE TABLE analytics.seed_tag_description (tag_name text, description text, tag_group text);
\copy analytics.seed_tag_description FROM 'examples/shop/project/seeds/seed_tag_description.csv' (FORMAT csv, HEADER)

CREATE VIEW analytics.stg_orders AS SELECT id AS order_id, customer_id, status, ordered_at FROM raw.orders;
CREATE VIEW analytics.stg_events AS SELECT id AS event_id, customer_id, occurred_at FROM raw.events;
CREATE VIEW analytics.stg_customers AS
SELECT c.id AS customer_id, c.name, k.country, c.updated_at
FROM raw.customers AS c JOIN analytics.country_codes AS k ON k.code = c.country;
CREATE VIEW analytics.legacy_orders AS TABLE analytics.stg_orders;
CREATE VIEW analytics.calendar AS
SELECT day::date AS date_day FROM generate_series(date '2026-01-01', date '2026-12-31', interval '1 day') AS day;
CREATE TABLE analytics.metricflow_time_spine AS TABLE analytics.calendar;
CREATE TABLE analytics.fct_events AS TABLE analytics.stg_events;
CREATE TABLE analytics.dim_customers_v1 AS SELECT customer_id, name, country FROM analytics.stg_customers;
CREATE TABLE analytics.dim_customers_v2 AS TABLE analytics.dim_customers_v1;
CREATE TABLE analytics.dim_customers_v3 AS TABLE analytics.dim_customers_v1;
CREATE TABLE analytics.customers_history AS
SELECT *, md5(customer_id || '|' || updated_at) AS dbt_scd_id, updated_at AS dbt_updated_at,
       updated_at AS dbt_valid_from, NULL::timestamp AS dbt_valid_to
FROM analytics.stg_customers;

-- The pull request rounds money to 0 places, not 2.
SELECT format($$
    CREATE VIEW %1$I.stg_payments AS
    SELECT id AS payment_id, order_id, round(cents / 100.0, %2$s) AS amount FROM raw.payments;

    CREATE TABLE %1$I.fct_orders AS
    SELECT order_id, customer_id, status::varchar(20), amount::numeric(10, 2), ordered_at
    FROM analytics.stg_orders JOIN %1$I.stg_payments USING (order_id);

    CREATE TABLE %3$I.revenue_daily AS
    SELECT ordered_at::date AS day, round(sum(amount), %2$s) AS revenue FROM %1$I.fct_orders GROUP BY 1;

    CREATE TABLE %1$I.customer_value AS
    SELECT customer_id, sum(amount) AS lifetime_value FROM %1$I.fct_orders GROUP BY 1;

    CREATE TABLE %1$I.revenue_with_tax AS SELECT customer_id, lifetime_value * 1.1 AS gross FROM %1$I.customer_value
$$, schema, places, schema || '_finance')
FROM (VALUES ('analytics', 2), ('ci_pr_1', 0)) AS builds (schema, places) \gexec

CREATE TABLE ci_pr_1.returns AS SELECT order_id, customer_id, amount FROM ci_pr_1.fct_orders WHERE status = 'returned';
