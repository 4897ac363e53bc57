select id as visit_id, channel
from {{ source('till', 'visits') }}
