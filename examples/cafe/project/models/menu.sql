select row_number() over (order by name) as item_id, name, cents
from {{ source('till', 'items') }}
