from pg_dbt_state.main import run

run()
