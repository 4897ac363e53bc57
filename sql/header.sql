\echo Use "CREATE EXTENSION dbt_state" to load this file. \quit
