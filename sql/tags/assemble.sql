{# One row per user of `rows`, with the columns of every query that is `joined`. A column's default stands in for NULL.
   `own` has the defaults of `rows`, which without it keep all their columns. A query with an `origin` also gets a
   column that says whether the user is in it. #}
{% from 'macros/values.sql' import is_true %}
{% macro columns(alias, defaults) %}
{% for name, default in defaults.items() %}
{% set value = alias ~ '.' ~ name | identifier %}
    , {{ value if default is none else is_true(value) if default is false else 'COALESCE(' ~ value ~ ', ' ~ default | literal ~ ')' }} AS {{ name | identifier }}
{% endfor %}
{% endmacro %}
SELECT
    query_0.{{ '*' if own is none else 'user_id' }}
{{ columns('query_0', own or {}) }}
{%- for place, query in joined.items() %}
{{ columns('query_' ~ place, query.defaults) }}
{%- if query.origin %}
    , CASE WHEN query_{{ place }}.user_id IS NOT NULL THEN 1 END AS leadhive_in_{{ place }}
{% endif %}
{% endfor %}
FROM ({{ rows }}) AS query_0
{% for place, query in joined.items() %}
LEFT JOIN ({{ query.sql }}) AS query_{{ place }} ON query_{{ place }}.user_id = query_0.user_id
{% endfor %}
