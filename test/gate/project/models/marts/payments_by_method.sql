select
    {% for method in utils.column_values(ref('stg_payments'), 'method') %}
    sum(paid) filter (where method = '{{ method }}') as by_{{ method }},
    {% endfor %}
    count(*) as payments
from {{ ref('stg_payments') }}
