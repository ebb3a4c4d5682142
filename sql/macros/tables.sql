{# A table's properties. With the last, the files of an external table go when it or a partition is dropped. #}
{% macro table_properties(properties) -%}
TBLPROPERTIES (
{% for key, value in properties.items() %}
    {{ key | literal }} = {{ value | literal }},
{% endfor %}
    'external.table.purge' = 'true'
)
{%- endmacro %}
