{% macro grant_select(role) %}grant select on {{ this }} to {{ role }}{% endmacro %}

{% macro grant_usage() %}
    {% for schema in schemas %}grant usage on schema {{ schema }} to reporter;{% endfor %}
    select '{{ var("run_note") }}'
{% endmacro %}
