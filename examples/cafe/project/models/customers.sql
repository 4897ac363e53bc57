select id as customer_id, email, city from {{ source('till', 'customers') }}
