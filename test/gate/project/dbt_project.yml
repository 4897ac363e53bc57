name: shop
version: "1.0.0"
profile: shop

vars:
  large_order: 60
  late_days: 30
  run_note: nightly

on-run-end:
  - "{{ grant_usage() }}"

seeds:
  shop:
    countries:
      +column_types: {vat_rate: "numeric(4,2)"}

models:
  shop:
    staging:
      +materialized: view
      stg_payments:
        +materialized: $payments_materialization
      order_payments:
        +materialized: $intermediate_materialization
    marts:
      +materialized: table
      +schema: $marts_schema
      +post-hook:
        - "{{ grant_select('reporter') }}"
      revenue_daily:
        +materialized: $revenue_materialization
