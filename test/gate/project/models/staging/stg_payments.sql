select
    id as payment_id,
    order_id,
    method,
    {{ utils.to_dollars('cents') }} as paid
from {{ source('raw', 'payments') }}
