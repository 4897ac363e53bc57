{% macro row_key(columns) %}{{ return(adapter.dispatch('row_key', 'toolbox')(columns)) }}{% endmacro %}

{% macro default__row_key(columns) %}md5(concat_ws('-', {{ columns | join(', ') }})){% endmacro %}

{% macro snowflake__row_key(columns) %}hash({{ columns | join(', ') }}){% endmacro %}

{% macro recent(column) %}{{ column }} > current_date - 7{% endmacro %}
