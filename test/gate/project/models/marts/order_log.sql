{{ config(materialized='incremental', unique_key='order_id', incremental_strategy='$incremental_strategy') }}
select order_id, status, amount, updated_at
from {{ ref('stg_orders') }}
{% if is_incremental() %}
where {{ recently_updated() }}
{% endif %}
