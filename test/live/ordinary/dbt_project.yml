name: ordinary
profile: shop

vars:
  big_order: 1000
  late_days: 3
  landing: raw
  report_kind: view
  keep_days: 90

on-run-end:
  - "{{ grant_usage(schemas) }}"

models:
  ordinary:
    +post-hook: "grant select on {{ this }} to {{ 'public' if target.name == 'prod' else 'pg_monitor' }}"
    +grants:
      select: [pg_read_all_data]
    staging:
      +schema: staging
      +materialized: "{{ 'table' if target.name == 'prod' else 'view' }}"
    marts:
      +materialized: table
      +post-hook: "analyze {{ this }}"
      +grants:
        +select: [pg_read_all_settings]
      report:
        +materialized: "{{ var('report_kind', 'view') }}"

seeds:
  ordinary:
    +column_types: {rate: numeric}
    +post-hook: "delete from {{ this }} where rate < 0"
    rates:
      +column_types: {currency: text}
      +post-hook: "{{ drop_blanks() }}"
