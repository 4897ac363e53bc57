select id, day, amount, {{ toolbox.row_key(['id', 'day']) }} as key from {{ source('app', 'orders') }}
