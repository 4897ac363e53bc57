-- The source tables, as they were when prod was built.
CREATE SCHEMA raw;

CREATE TABLE raw.customers AS
SELECT i AS id, 'customer' || i || '@example.com' AS email, (ARRAY['Kyoto', 'Lisbon', 'Quito'])[1 + i % 3] AS city
FROM generate_series(1, 400) AS i;

CREATE TABLE raw.items AS
SELECT 'blend ' || i AS name, 250 + i * 37 % 200 AS cents FROM generate_series(10, 49) AS i;

CREATE TABLE raw.orders AS
SELECT i AS id, 1 + i * 7 % 400 AS customer_id, date '2026-01-01' + i % 59 AS ordered_on,
       CASE WHEN i % 23 = 0 THEN 'refunded' ELSE 'paid' END AS status,
       300 + i * 31 % 900 + i * 17 % 701 AS cents
FROM generate_series(1, 5000) AS i;

CREATE TABLE raw.visits AS
SELECT i AS id, (ARRAY['app', 'counter'])[1 + i % 2] AS channel FROM generate_series(1, 2000) AS i;
