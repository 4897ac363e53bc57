-- A user who is no superuser can install the extension, into any schema.
CREATE ROLE regress_dbt_installer;
CREATE DATABASE regress_dbt_install OWNER regress_dbt_installer;
SELECT current_database() AS home, doc('prod') AS prod, doc('pr') AS pr \gset
\c regress_dbt_install
SET ROLE regress_dbt_installer;
CREATE SCHEMA "CI tools";
CREATE EXTENSION dbt_state SCHEMA "CI tools";

-- It needs neither a search_path nor a writable transaction.
SET search_path = '';
BEGIN READ ONLY;
SELECT unique_id FROM "CI tools".dbt_state_select(:'prod', :'pr', 'state:new');
COMMIT;

DROP EXTENSION dbt_state;
\c :home
DROP DATABASE regress_dbt_install;
DROP ROLE regress_dbt_installer;
