{# The size of a list, and the mean of each trait on it and off it. A trait is a number, or having one value. #}
{% from 'macros/values.sql' import finite, text %}
SELECT
    leadhive_chosen AS is_chosen,
    COUNT(*) AS members
{% for trait in traits %}
{% set column = trait.column | identifier %}
{% set number = finite(column) if trait.value is none else 'IF(' ~ text(column, trait.kind) ~ ' = ' ~ trait.value | literal ~ ', 1D, 0D)' %}
    , AVG({{ number }}) AS mean_{{ loop.index0 }}, STDDEV_POP({{ number }}) AS spread_{{ loop.index0 }}
{% endfor %}
FROM ({{ rows }}) AS everyone
GROUP BY leadhive_chosen
