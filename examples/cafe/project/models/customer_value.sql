select customer_id, email, sum(amount) as lifetime_value
from {{ ref('customers') }}
join {{ ref('orders') }} using (customer_id)
group by customer_id, email
