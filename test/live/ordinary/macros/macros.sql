{% macro grant_usage(schemas) %}
  {% for schema in schemas %}grant usage on schema {{ schema }} to {{ reader() }};{% endfor %}
{% endmacro %}

{% macro reader() %}public{% endmacro %}

{% macro recent(column) %}{{ column }} > current_date - {{ var('late_days') }}{% endmacro %}

{% macro only_new(column) %}
  {% if is_incremental() %}where {{ column }} > (select max({{ column }}) from {{ this }}){% endif %}
{% endmacro %}

{% macro cents(column) %}{{ column }} * 100{% endmacro %}

{% macro apply(function, column) %}{{ function(column) }}{% endmacro %}

{% macro drop_blanks() %}delete from {{ this }} where currency = ''{% endmacro %}

{% macro expire() %}delete from {{ this }} where day < current_date - {{ var('keep_days') }}{% endmacro %}

{% macro comment_on(relation) %}
  comment on table {{ relation }} is '{{ "live" if target.name == "prod" else "scratch" }}'
{% endmacro %}

{% macro get_incremental_tidy_sql(arguments) %}{{ get_incremental_append_sql(arguments) }}{% endmacro %}

{% macro unused() %}1{% endmacro %}
