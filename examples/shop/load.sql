-- Loads the example into a database named shop.  Run it in psql, from the top of the checkout.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS dbt_state;
\ir raw.sql
\ir tables.sql
RESET client_min_messages;

\set prod `cat examples/shop/prod/manifest.json`
\set pr `cat examples/shop/pr/manifest.json`
