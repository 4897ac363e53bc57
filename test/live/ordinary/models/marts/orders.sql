{{ config(materialized='incremental', unique_key='id', incremental_strategy='delete+insert') }}
select id, day, amount from {{ ref('stg_orders') }}
{% if is_incremental() %}
  -- Late rows.
  where {{ recent('day') }}
{% endif %}
