select
    id as order_id,
    customer_id,
    ordered_on,
    status,
    amount,
    note,
    updated_at
from {{ source('raw', 'orders') }}
-- The shop's own trials are no sales.
where status <> 'trial run'
