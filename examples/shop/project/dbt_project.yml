name: shop
version: "1.0.0"
profile: shop

vars:
  lookback_days: 30

on-run-end:
  - "select 1 as run_finished"

models:
  shop:
    staging:
      +materialized: view
      +tags: ["layer/staging"]
    intermediate:
      +tags: ["layer/intermediate"]
    marts:
      +materialized: table
      +tags: ["layer/mart", "schedule/daily"]

flags:
  send_anonymous_usage_stats: false
