{{ config(
    materialized='incremental', incremental_strategy='microbatch', unique_key='visit_id',
    event_time='visited_at', begin='$last_month', batch_size='month', lookback=1
) }}
select id as visit_id, visited_at, page, seconds
from {{ source('raw', 'visits') }}
