{# Every user or lead of a day, with the list's columns, what ranks them, and whether the filter takes them.
   A comparison with NULL counts as false, so that `not` takes exactly the others. #}
{% from 'macros/grades.sql' import without_private %}
{% from 'macros/values.sql' import finite, is_true, list_of, sampled %}
{% macro best(scorer) -%}
{{ ('best_' ~ scorer) | identifier }}
{%- endmacro %}
{% macro read(origin, name) -%}
{% if origin == 'best' %}{{ best(name) }}.{{ name | identifier }}.probability
{%- elif origin == 'same' %}{{ ('same_' ~ name) | identifier }}.{{ scores[name] }}
{%- else %}{{ origin }}.{{ (('leadhive_' if origin == 'source' else '') ~ name) | identifier }}{% endif %}
{%- endmacro %}
{% macro holds(condition) -%}
{% if condition.all is not none %}
(TRUE{% for inner in condition.all %} AND {{ holds(inner) }}{% endfor %})
{%- elif condition.any is not none %}
(FALSE{% for inner in condition.any %} OR {{ holds(inner) }}{% endfor %})
{%- elif condition.negated %}
(NOT {{ holds(condition.negated) }})
{%- elif condition.scorer %}
{% set lead = 'leads' if condition.scorer == audience.of else best(condition.scorer) ~ '.' ~ condition.scorer | identifier %}
{{ is_true(lead ~ '.grade IN ' ~ list_of(condition.grades)) }}
{%- else %}
{% set origin, name = ('profiles', condition.tag) if condition.tag else ('source', condition.column) %}
{% set value = read(origin, name) %}
{% set value = 'SUBSTR(CAST(' ~ value ~ ' AS STRING), 1, 10)' if kinds[origin][name] in ('date', 'timestamp') else value %}
{# Hive 3 refuses to compare a BIGINT with a DOUBLE. #}
{% set value = 'CAST(' ~ value ~ ' AS DOUBLE)' if (condition.value if condition.op == 'in' else [condition.value]) | select('float') | list else value %}
{% if condition.op in ('is_empty', 'is_set') %}
({{ value }} IS {{ 'NOT ' if condition.op == 'is_set' }}NULL)
{%- elif condition.op == 'contains' %}
{{ is_true('INSTR(LOWER(' ~ value ~ '), ' ~ condition.value | lower | literal ~ ') > 0') }}
{%- elif condition.op == 'in' %}
{{ is_true(value ~ ' IN ' ~ list_of(condition.value)) }}
{%- else %}
{{ is_true(value ~ ' ' ~ condition.op ~ ' ' ~ condition.value | literal) }}
{%- endif %}
{%- endif %}
{%- endmacro %}
{% set user = 'leads.user_id' if leads else 'profiles.user_id' %}
{% set id = 'leads.id' if leads else user %}
{% set product %}{% for factor in factors %}CAST({{ read(*factor) }} AS DOUBLE){{ ' * ' if not loop.last }}{% endfor %}{% endset %}
SELECT
    {{ id }} AS leadhive_id,
    {{ user }} AS leadhive_user,
{% if leads %}
    leads.grade,
    leads.{{ scores[audience.of] }},
{% endif %}
{% for name, value in columns.items() %}
    {{ without_private(read(*value), private if name == 'reasons' else ()) }} AS {{ name | identifier }},
{% endfor %}
{% if explains %}
    {{ 'CASE WHEN leads.grade <> leads.model_grade THEN leads.`override` END' if has_overrides else 'CAST(NULL AS STRING)' }} AS leadhive_rule,
{% endif %}
{% if per %}
    {{ read(*per) }} AS leadhive_group,
{% endif %}
{% if factors %}
    {# The engines disagree on where NULL sorts. #}
    COALESCE({{ finite(product) }}, -1e300D) AS leadhive_worth,
{% endif %}
    {{ 'IF(' ~ sampled('CONCAT(' ~ salt | literal ~ ', ' ~ id ~ ')', audience.control) ~ ', 1, 0)' if audience.control else 0 }} AS leadhive_held,
    {{ "IF(leads.split = 'open', 1, 0)" if leads and audience.control else 1 }} AS leadhive_open,
    IF({{ holds(audience.filter) }}
{% if audience.only_open %}
        AND leads.split = 'open'
{% endif %}
{% for _ in left_out %}
        AND left_out_{{ loop.index0 }}.leadhive_key IS NULL
{% endfor %}
    , 1, 0) AS leadhive_matches
{% if leads %}
FROM ({{ leads }}) AS leads
{% if profiles %}
LEFT JOIN ({{ profiles }}) AS profiles ON profiles.user_id = leads.user_id
{% endif %}
{% else %}
FROM ({{ profiles }}) AS profiles
{% endif %}
{% if source %}
LEFT JOIN ({{ source }}) AS source ON source.user_id = {{ id }}
{% endif %}
{% for scorer, query in best_leads.items() %}
LEFT JOIN ({{ query }}) AS {{ best(scorer) }} ON {{ best(scorer) }}.user_id = {{ user }}
{% endfor %}
{% for scorer, query in same_leads.items() %}
LEFT JOIN ({{ query }}) AS {{ ('same_' ~ scorer) | identifier }} ON {{ ('same_' ~ scorer) | identifier }}.id = leads.id
{% endfor %}
{% for query, has_same_ids in left_out %}
LEFT JOIN (
    SELECT DISTINCT {{ 'leadhive_id' if has_same_ids else 'leadhive_user' }} AS leadhive_key FROM ({{ query }}) AS others
) AS left_out_{{ loop.index0 }} ON left_out_{{ loop.index0 }}.leadhive_key = {{ id if has_same_ids else user }}
{% endfor %}
