{% snapshot customer_history %}
{{ config(unique_key='id', strategy='check', check_cols=['name', 'tier']) }}
select id, name, tier from {{ source('raw', 'customers') }}
{% endsnapshot %}
