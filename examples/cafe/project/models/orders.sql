select
    id as order_id,
    customer_id,
    ordered_on,
    status,
    round(cents / 100.0, 2) as amount,
    now() as loaded_at
from {{ source('till', 'orders') }}
