{# Each user's statistics over their windows, from the daily partial aggregates. Days are numbers from 1970. #}
{% from 'macros/values.sql' import as_id, end_value, list_of, text_extreme %}
{# The partials have each id as its own type spells it. #}
{% set id = 'user_id' if user_type in ('string', 'bigint', 'int') else as_id('CAST(user_id AS DOUBLE)' if user_type in ('float', 'double') else 'user_id', user_type) %}
{% macro over(statistic, function, value, condition=none) -%}
{% set conditions = ['day_number >= ' ~ statistic.first if statistic.first > first, condition] | select | list %}
{{ function }}({{ 'CASE WHEN ' ~ conditions | join(' AND ') ~ ' THEN ' ~ value ~ ' END' if conditions else value }})
{%- endmacro %}
{% macro total(statistic) -%}
{% set units = over(statistic, 'SUM', statistic.measures.units) %}
{% if 'billionths' in statistic.measures %}
CAST(CAST({{ units }} AS DECIMAL(19, 0)) + CAST({{ over(statistic, 'SUM', statistic.measures.billionths) }} AS DECIMAL(19, 0)) * 0.000000001BD AS DOUBLE)
{%- else %}
{{ units }}
{%- endif %}
{%- endmacro %}
SELECT
    {{ id }} AS user_id
{% for name, statistic in statistics.items() %}
{% set aggregate, count = statistic.aggregate, statistic.measures.get('count') %}
{% set is_active = count ~ ' > 0' %}
{% if aggregate == 'sum' %}
    , {{ total(statistic) }}
{%- elif aggregate == 'daily_mean' %}
    , {{ total(statistic) }} / {{ statistic.days | double }}
{%- elif aggregate == 'mean' %}
    , {{ total(statistic) }} / CAST({{ over(statistic, 'SUM', count) }} AS DOUBLE)
{%- elif aggregate == 'count' %}
    , {{ over(statistic, 'SUM', count) }}
{%- elif aggregate == 'any' %}
    , {{ over(statistic, 'SUM', count) }} > 0
{%- elif statistic.of_text %}
    , {{ text_extreme(aggregate | upper, statistic.measures[aggregate], 'day_number >= ' ~ statistic.first) }}
{%- elif aggregate in ('min', 'max') %}
    , {{ over(statistic, aggregate | upper, statistic.measures[aggregate]) }}
{%- elif aggregate in ('first', 'last') %}
    , {{ end_value(aggregate, 'CASE WHEN day_number >= %d THEN %s END' % (statistic.first, statistic.measures[aggregate]), 'day_number') }}
{%- elif aggregate == 'mean_gap' %}
    , CAST({{ over(statistic, 'MAX', 'day_number', is_active) }} - {{ over(statistic, 'MIN', 'day_number', is_active) }} AS DOUBLE)
        / CAST({{ over(statistic, 'COUNT', 'day_number', is_active) }} - 1 AS DOUBLE)
{%- elif aggregate == 'decayed_sum' %}
{% set of_day = 'CAST(' ~ (count or statistic.measures.units) ~ ' AS DOUBLE)' ~ (' + CAST(%s AS DOUBLE) / 1e9D' % statistic.measures.billionths if 'billionths' in statistic.measures else '') %}
{% set faded = '(%s) * POW(0.5D, (%d - day_number) / %s)' % (of_day, run_day, statistic.half_life | double) %}
    {# As decimals, so that the order of rows cannot change the sum. #}
    , CAST({{ over(statistic, 'SUM', 'CAST(' ~ faded ~ ' AS DECIMAL(28, 12))') }} AS DOUBLE)
{%- elif aggregate == 'active_days' %}
    , {{ over(statistic, 'COUNT', 'day_number', is_active) }}
{%- elif aggregate == 'days_since_last' %}
    , {{ run_day }} - {{ over(statistic, 'MAX', 'day_number', is_active) }}
{%- else %}
    , DATE_ADD('1970-01-01', {{ over(statistic, 'MIN' if aggregate == 'first_day' else 'MAX', 'day_number', is_active) }})
{%- endif %} AS {{ name | identifier }}
{% endfor %}
FROM {{ table | table }}
WHERE p_build IN {{ list_of(builds or ['']) }}
    AND day_number BETWEEN {{ first }} AND {{ last }}
{% for build, from_day, to_day in superseded %}
    AND (p_build <> {{ build | literal }} OR day_number < {{ from_day }} OR day_number > {{ to_day }})
{% endfor %}
GROUP BY {{ id }}
