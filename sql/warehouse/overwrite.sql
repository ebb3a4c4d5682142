{# Replaces one named partition with the rows of a query, in the table's own order of columns. #}
{% from 'macros/partitions.sql' import spec %}
INSERT OVERWRITE TABLE {{ table | table }} {{ spec(partition) if partition }}
SELECT
{% for name, type in stored.items() %}
{% if '<' not in type or dialect.casts_to_nested_types %}
    CAST({{ name | identifier if name in given else 'NULL' }} AS {{ type }})
{%- else %}
    {{ name | identifier if name in given else type | null_of }}
{%- endif %} AS {{ name | identifier }}{{ ',' if not loop.last }}
{% endfor %}
FROM (
{{ query }}
) AS result
