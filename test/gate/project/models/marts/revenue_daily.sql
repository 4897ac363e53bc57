select
    ordered_on,
    sum(amount) as revenue,
    {{ fee('sum(amount)') }} as fees,
    count(*) as orders
from {{ ref('stg_orders') }}
group by ordered_on
