select id, day from {{ source('web', 'visits') }}
