{# One row per user of the first query, with the columns of every query. A column's default stands in for NULL.
   A query with an `origin` also gets a column that says whether the user is in it. #}
{% from 'macros/values.sql' import is_true %}
SELECT
    query_0.user_id
{% for query in queries %}
{% set alias = 'query_' ~ loop.index0 %}
{% for name, default in query.defaults.items() %}
{% set value = alias ~ '.' ~ name | identifier %}
    , {{ value if default is none else is_true(value) if default is false else 'COALESCE(' ~ value ~ ', ' ~ default | literal ~ ')' }} AS {{ name | identifier }}
{% endfor %}
{% if query.origin and not loop.first %}
    , CASE WHEN {{ alias }}.user_id IS NOT NULL THEN 1 END AS leadhive_in_{{ loop.index0 }}
{% endif %}
{% endfor %}
FROM ({{ queries[0].sql }}) AS query_0
{% for query in queries[1:] %}
LEFT JOIN ({{ query.sql }}) AS query_{{ loop.index }} ON query_{{ loop.index }}.user_id = query_0.user_id
{% endfor %}
