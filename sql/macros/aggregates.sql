{# Each aggregate, for tags and for from_events alike. Every argument is SQL, and is NULL outside the window.
   `events` is a row's number of events, and `total` a sum over the window. A row stands for a day or a month. If it has
   events, `active` says on how many days, and `newest` and `oldest` are the ages of the outermost. #}
{% macro sum(total) %}{{ total }}{% endmacro %}
{% macro count(events) %}SUM({{ events }}){% endmacro %}
{% macro any(events) %}SUM({{ events }}) > 0{% endmacro %}
{% macro mean(total, events) %}CAST({{ total }} AS DOUBLE) / CAST(SUM({{ events }}) AS DOUBLE){% endmacro %}
{% macro share(events, all_events) %}{{ mean(count(events), all_events) }}{% endmacro %}
{% macro daily_mean(total, days) %}{{ total }} / {{ days }}{% endmacro %}
{% macro trend(total, total_before) %}COALESCE(CAST({{ total }} AS DOUBLE), 0D) - COALESCE(CAST({{ total_before }} AS DOUBLE), 0D){% endmacro %}

{% macro active_days(active) %}COALESCE(SUM({{ active }}), 0L){% endmacro %}
{% macro days_since_last(newest) %}MIN({{ newest }}){% endmacro %}
{% macro days_since_first(oldest) %}MAX({{ oldest }}){% endmacro %}
{% macro span(newest, oldest) %}MAX({{ oldest }}) - MIN({{ newest }}){% endmacro %}
{% macro first_day(oldest, day) %}DATE_SUB({{ day }}, MAX({{ oldest }})){% endmacro %}
{% macro last_day(newest, day) %}DATE_SUB({{ day }}, MIN({{ newest }})){% endmacro %}
{% macro mean_gap(newest, oldest, active) %}CAST({{ span(newest, oldest) }} AS DOUBLE) / CAST(SUM({{ active }}) - 1 AS DOUBLE){% endmacro %}
{% macro returns_per_month(oldest, active) %}30D * CAST(SUM({{ active }}) - 1 AS DOUBLE) / CAST(MAX({{ oldest }}) + 1 AS DOUBLE){% endmacro %}

{# Added up as decimals, so that the order of rows cannot change the sum. #}
{% macro decayed_sum(amount, half_life, decimals) -%}
CAST(SUM(CAST(({{ amount }}) * POW(0.5D, age / {{ half_life }}) AS DECIMAL(28, {{ decimals }}))) AS DOUBLE)
{%- endmacro %}

{% macro total_of_fractions(units, billionths) -%}
CAST(CAST(SUM({{ units }}) AS DECIMAL(19, 0)) + CAST(SUM({{ billionths }}) AS DECIMAL(19, 0)) * 0.000000001BD AS DOUBLE)
{%- endmacro %}

{# Over the rows of aggregates/by_value.sql. #}
{% macro count_distinct() %}COUNT(*){% endmacro %}
{% macro most_frequent() %}MAX(seen){% endmacro %}
{% macro top(text, n) %}CONCAT_WS(', '{% for place in range(1, n + 1) %}, MAX(CASE WHEN place = {{ place }} THEN {{ text }} END){% endfor %}){% endmacro %}
