{{ config(post_hook="delete from {{ this }} where status = 'returned'") }}
select {{ utils.all_columns(ref('stg_orders'), but=['updated_at']) }}
from {{ ref('stg_orders') }}
