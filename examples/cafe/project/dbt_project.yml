name: cafe
version: "1.0.0"
profile: cafe

models:
  cafe:
    +materialized: table

flags:
  send_anonymous_usage_stats: false
