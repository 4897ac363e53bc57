select id, {{ function('with_tax') }}(amount) as gross from {{ ref('orders') }}
