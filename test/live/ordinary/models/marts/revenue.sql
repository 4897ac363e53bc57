{{ config(post_hook=['analyze ' ~ this]) }}
select day, sum({{ apply(cents, 'amount') }}) as cents from {{ ref('big_orders') }}
{% if target.name == 'prod' %}where day > '2020-01-01'{% endif %}
group by day
