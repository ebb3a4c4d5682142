{# One row per user of the first part, with the columns of every part. A column's default stands in for NULL.
   A part with an `origin` also gets a column that says whether the user is in it. #}
{% from 'macros/values.sql' import is_true %}
SELECT
    part_0.user_id
{% for part in parts %}
{% set alias = 'part_' ~ loop.index0 %}
{% for name, default in part.defaults.items() %}
{% set value = alias ~ '.' ~ name | identifier %}
    , {{ value if default is none else is_true(value) if default is false else 'COALESCE(' ~ value ~ ', ' ~ default | literal ~ ')' }} AS {{ name | identifier }}
{% endfor %}
{% if part.origin and not loop.first %}
    , CASE WHEN {{ alias }}.user_id IS NOT NULL THEN 1 END AS leadhive_in_{{ loop.index0 }}
{% endif %}
{% endfor %}
FROM ({{ parts[0].query }}) AS part_0
{% for part in parts[1:] %}
LEFT JOIN ({{ part.query }}) AS part_{{ loop.index }} ON part_{{ loop.index }}.user_id = part_0.user_id
{% endfor %}
