{# One row per user and day with every measure that the source's statistics need, in one scan.
   A fraction is summed as whole units and billionths: exact, so the order of rows cannot change the result. #}
{% from 'macros/days.sql' import day_of %}
{% from 'macros/values.sql' import end_value, finite, text_extreme %}
SELECT
    CAST(leadhive_user AS STRING) AS user_id,
    DATEDIFF(leadhive_day, '1970-01-01') AS day_number
{% for name in measures.values() %}
    , {{ name }}
{% endfor %}
FROM (
    SELECT
        {{ user | identifier }} AS leadhive_user,
        {{ day_of(source) }} AS leadhive_day
{% for measure, name in measures.items() %}
{% set column = measure.column | operand if measure.column else '1' %}
{% set number = finite(column) if measure.kind == 'fraction' else column %}
{% set value = {
    'units': 'FLOOR(' ~ number ~ ')' if measure.kind == 'fraction' else 'CAST(' ~ number ~ ' AS BIGINT)',
    'billionths': 'FLOOR((' ~ number ~ ' - FLOOR(' ~ number ~ ')) * 1e9D + 0.5D)',
}.get(measure.operation, number) %}
{% if measure.operation in ('first', 'last') %}
{% set kept = 'CASE WHEN (' ~ measure.where ~ '\n) THEN ' ~ number ~ ' END' if measure.where else number %}
        , {{ end_value(measure.operation, kept, (source.order_by or source.day) | identifier) }} AS {{ name }}
{% elif measure.compares_text %}
        , {{ text_extreme(measure.operation | upper, 'CAST(' ~ column ~ ' AS STRING)', measure.where) }} AS {{ name }}
{% else %}
        , {{ {'count': 'COUNT', 'min': 'MIN', 'max': 'MAX'}.get(measure.operation, 'SUM') }}(
            {{- 'CASE WHEN (' ~ measure.where ~ '\n) THEN ' ~ value ~ ' END' if measure.where else value -}}
        ) AS {{ name }}
{% endif %}
{% endfor %}
    FROM ({{ rows }}) AS events
    WHERE {{ user | identifier }} IS NOT NULL
    GROUP BY {{ user | identifier }}, {{ day_of(source) }}
) AS per_day
WHERE CAST(leadhive_user AS STRING) <> ''
