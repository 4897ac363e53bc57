{% macro recently_updated() %}
    updated_at > (select max(updated_at) from {{ this }}) - interval '{{ var("late_days") }} days'
{% endmacro %}
