select
    o.order_id,
    o.customer_id,
    o.ordered_on,
    o.amount,
    coalesce(p.paid, 0) as paid,
    o.amount >= {{ var('large_order') }} as is_large
from {{ ref('stg_orders') }} as o
left join {{ ref('order_payments') }} as p on p.order_id = o.order_id
