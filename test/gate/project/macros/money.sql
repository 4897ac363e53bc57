{% macro fee_rate() %}0.03{% endmacro %}

{% macro fee(amount) %}round({{ amount }} * {{ fee_rate() }}, 2){% endmacro %}

{% macro doubled(amount) %}{{ amount }} * 2{% endmacro %}

{% macro apply_to(operation, column) %}{{ operation(column) }}{% endmacro %}

{% macro unused() %}1{% endmacro %}
