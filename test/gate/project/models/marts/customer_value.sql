with spending as (
    select customer_id, sum(amount) as spent, avg(amount)::float8 as usual_order
    from {{ ref('orders') }}
    group by customer_id
)
select
    c.id as customer_id,
    c.name,
    k.region,
    s.spent,
    s.usual_order,
    s.spent * k.vat_rate as vat,
    {{ apply_to(doubled, 's.spent') }} as credit_limit
from {{ source('raw', 'customers') }} as c
left join spending as s on s.customer_id = c.id
left join {{ ref('countries') }} as k on k.code = c.country
