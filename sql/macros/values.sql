{# Conversions that give the same value on both engines. #}

{# Any value as text. Hive spells booleans in capitals, Spark does not. #}
{% macro text(value, kind='string') -%}
{% if kind == 'boolean' %}LOWER(CAST({{ value }} AS STRING)){% else %}CAST({{ value }} AS STRING){% endif %}
{%- endmacro %}

{# A DOUBLE, with NULL for NaN and the infinities. NaN fails this test however the engine orders it. #}
{% macro finite(value) -%}
CASE WHEN ABS(CAST({{ value }} AS DOUBLE)) <= 1e38D THEN CAST({{ value }} AS DOUBLE) END
{%- endmacro %}

{# yyyy-mm-dd from a DATE, a TIMESTAMP, or text or a number that starts with year, month and day.
   The usual spelling needs no pattern, which is slow. #}
{% macro as_day(value) -%}
{% set written = text(value) %}
CASE WHEN SUBSTR({{ written }}, 5, 1) = '-' AND SUBSTR({{ written }}, 8, 1) = '-' THEN SUBSTR({{ written }}, 1, 10) ELSE REGEXP_REPLACE({{ written }}, '^([0-9]{4})[^0-9]?([0-9]{2})[^0-9]?([0-9]{2}).*', '$1-$2-$3') END
{%- endmacro %}

{# Days from `earlier` to `later`, NULL if one is no date. Without the casts, vectorized Hive gives a number then. #}
{% macro days_from(earlier, later) -%}
DATEDIFF(CAST({{ later }} AS DATE), CAST({{ earlier }} AS DATE))
{%- endmacro %}

{# FALSE for NULL. Vectorized Hive can get COALESCE(condition, FALSE) wrong. #}
{% macro is_true(condition) -%}
CASE WHEN {{ condition | bracketed }} THEN TRUE ELSE FALSE END
{%- endmacro %}

{% macro list_of(values) -%}
({{ values | map('literal') | join(', ') }})
{%- endmacro %}

{# True for about `share` of the ids, and always for the same ones. #}
{% macro sampled(id, share) -%}
{% if share >= 1 %}TRUE{% else %}MD5({{ id }}) < '{{ '%012x' % ((share * 16 ** 12) | int) }}'{% endif %}
{%- endmacro %}

{# An id as text, spelled alike whatever its column's type: 101 and not 101.00 or 1.01E2, and without a CHAR's padding. #}
{% macro as_id(value, type) -%}
{% if type in ('float', 'double') %}
{% set number = 'CAST(' ~ value ~ ' AS DOUBLE)' %}
CASE WHEN ABS({{ number }}) < 9e18D AND {{ number }} = CAST(FLOOR({{ number }}) AS DOUBLE) THEN CAST(FLOOR({{ number }}) AS STRING) ELSE CAST({{ value }} AS STRING) END
{%- elif type.startswith('decimal') and ',' in type and not type.endswith(',0)') %}
{# Spark writes a zero with many decimals as 0E-10. #}
REGEXP_REPLACE(CAST({{ value }} AS STRING), '[.]0*$|([.][0-9]*[1-9])0+$|^(0)E-[0-9]+$', '$1$2')
{%- elif type.startswith('char') %}
RTRIM(CAST({{ value }} AS STRING))
{%- else %}
CAST({{ value }} AS STRING)
{%- endif %}
{%- endmacro %}

{# False for what trackers and exports write where they know no id. Everyone without one would share such an id. #}
{% macro is_someone(id) -%}
LOWER(COALESCE({{ id }}, '')) NOT IN ('null', 'undefined', 'anonymous', 'unknown', 'none', 'nan', 'n/a', '(null)', '(not set)', '[object object]', '00000000-0000-0000-0000-000000000000')
{%- endmacro %}

{% macro someone(id) -%}
CASE WHEN {{ id }} <> '' AND {{ is_someone(id) }} THEN {{ id }} END
{%- endmacro %}

{# Hive vectorizes the hash of exactly two columns, and then misreads one that repeats (HIVE-28598). So there are more. #}
{% macro row_hash(dialect, values) %}{{ dialect.row_hash }}({{ values | join(', ') }}, 0, 0){% endmacro %}
