{# A Hive table's ids and values in the form that imports store. `misfit` marks a value that is not of the tag's type. #}
{% from 'macros/values.sql' import as_day, as_id, finite, text %}
{% set raw = 'TRIM(' ~ text(value_column | identifier, value_kind) ~ ')' if value_column else "'true'" %}
SELECT user_id, value, CASE WHEN raw <> '' AND (value IS NULL OR user_id IS NULL) THEN raw END AS misfit
FROM (
    SELECT
        CASE WHEN TRIM({{ as_id(id_column | identifier, id_type) }}) <> '' THEN TRIM({{ as_id(id_column | identifier, id_type) }}) END AS user_id,
        {{ raw }} AS raw,
{% if type in ('flag', 'boolean') %}
        CASE WHEN LOWER({{ raw }}) IN ('1', 'true', 'yes', 'y') THEN 'true' WHEN LOWER({{ raw }}) IN ('0', 'false', 'no', 'n') THEN 'false' END
{%- elif type == 'number' %}
        CAST({{ finite(raw) }} AS STRING)
{%- elif type == 'date' %}
        CASE WHEN CAST(CAST({{ as_day(raw) }} AS DATE) AS STRING) = {{ as_day(raw) }} THEN {{ as_day(raw) }} END
{%- else %}
        CASE WHEN {{ raw }} <> '' THEN {{ raw }} END
{%- endif %} AS value
    FROM ({{ rows }}) AS listed
) AS converted
WHERE user_id IS NOT NULL {{ "OR raw <> ''" if value_column }}
