{# What each key's events add up to, as of `day` or, with `anchors`, as of each of the leads' own days.
   Only events that are `youngest` days old or older count, and every window ends there.
   Sums are decimals, so the order of rows cannot change them. #}
{% from 'macros/days.sql' import day_of %}
{% from 'macros/values.sql' import as_id, days_from, finite %}
{% set own_key = as_id(key | identifier, key_type) %}
{% set age = days_from(day_of(source), 'anchors.leadhive_day' if anchors else day | literal) %}
{% macro total(column, first, length) -%}
COALESCE(CAST(SUM({{ 'CASE WHEN age BETWEEN %d AND %d THEN %s END' % (first, first + length - 1, column) if length else column }}) AS DOUBLE), 0D)
{%- endmacro %}
SELECT
    leadhive_key{{ ', leadhive_day' if anchors }}
{% for name, feature in features.items() %}
{% set place, window = measures.index((feature.of, feature.only)), feature.window %}
{% set sum = ('sum_%d' if feature.of else 'count_%d') % place %}
{% if feature.aggregate == 'recency' %}
    , MIN(age)
{%- elif feature.aggregate == 'tenure' %}
    , MAX(age)
{%- elif feature.aggregate == 'span' %}
    , MAX(age) - MIN(age)
{%- elif feature.aggregate == 'active_days' %}
    , COUNT(*)
{%- elif feature.aggregate == 'mean_gap' %}
    , CAST(MAX(age) - MIN(age) AS DOUBLE) / CAST(COUNT(*) - 1 AS DOUBLE)
{%- elif feature.aggregate == 'rate' %}
    , 30D * CAST(COUNT(*) - 1 AS DOUBLE) / CAST(MAX(age) + 1 AS DOUBLE)
{%- elif feature.aggregate == 'total' %}
    , {{ total(sum, youngest, window) }}
{%- elif feature.aggregate == 'mean' %}
    , {{ total(sum, youngest, window) }} / {{ total('count_%d' % place, youngest, window) }}
{%- elif feature.aggregate == 'trend' %}
    , {{ total(sum, youngest, window) }} - {{ total(sum, youngest + window, window) }}
{%- else %}
    , CAST(SUM(CAST(CAST({{ sum }} AS DOUBLE) * POW(0.5D, age / {{ window | double }}) AS DECIMAL(28, 6))) AS DOUBLE)
{%- endif %} AS {{ ('leadhive_from_' ~ name) | identifier }}
{% endfor %}
FROM (
    SELECT
        leadhive_key{{ ', leadhive_day' if anchors }}, age
{% for of, _ in measures %}
        , COUNT(value_{{ loop.index0 }}) AS count_{{ loop.index0 }}
        {{- ', SUM(value_%d) AS sum_%d' % (loop.index0, loop.index0) if of }}
{% endfor %}
    FROM (
        SELECT
            {{ own_key }} AS leadhive_key{{ ', anchors.leadhive_day' if anchors }},
            {{ age }} AS age
{% for of, only in measures %}
{% set value = 'CAST(' ~ finite(of | identifier) ~ ' AS DECIMAL(28, 6))' if of else '1' %}
            , {{ 'CASE WHEN REPLACE(LOWER(CAST(' ~ only[0] | identifier ~ " AS STRING)), ' ', '_') = " ~ only[1] | literal ~ ' THEN ' ~ value ~ ' END' if only else value }} AS value_{{ loop.index0 }}
{% endfor %}
        FROM ({{ events }}) AS events
{% if anchors %}
        JOIN ({{ anchors }}) AS anchors ON anchors.leadhive_key = {{ own_key }}
{% endif %}
    ) AS aged
    WHERE age >= {{ youngest }}
    GROUP BY leadhive_key{{ ', leadhive_day' if anchors }}, age
) AS per_day
GROUP BY leadhive_key{{ ', leadhive_day' if anchors }}
