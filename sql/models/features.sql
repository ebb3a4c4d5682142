{# One row per lead: id, user_id, label, starts_on, and a DOUBLE or a STRING per feature.
   The label is 1, 0, a class's position, NULL for an open lead, or -1 for a value that means none of these.
   For an amount it says whether that is above zero. `joined` has the features that come from `joins`, each with
   whether it is 0 for a lead that has no row there. #}
{% from 'macros/days.sql' import and_where %}
{% from 'macros/values.sql' import as_day, as_id, days_from, finite, list_of, text %}
{% macro input(of) -%}
{{ ('leadhive_tag_' ~ of.tag if of.tag else of.of) | identifier }}
{%- endmacro %}
{% macro plain(value) -%}
LOWER(TRIM(CAST({{ value }} AS STRING)))
{%- endmacro %}
{# A whole number matches however many zeros its type puts after the point. #}
{% macro is_any(value, choices, is_whole=false) -%}
{% set spelled = [] %}
{% for choice in choices | map('trim') | map('lower') %}
{% set whole, _, decimals = choice.partition('.') %}
{% set _ = spelled.append(whole if whole.lstrip('-').isdigit() and decimals and not decimals.strip('0') else choice) %}
{% endfor %}
{% if is_whole %}
{# As numbers, which is much quicker. #}
({% for choice in spelled if choice | int | string == choice and choice | int | abs < 2 ** 63 %}{{ value }} = {{ choice }}L OR {% endfor %}FALSE)
{%- else %}
REGEXP_REPLACE({{ plain(value) }}, '^(-?[0-9]+)[.]0+$', '$1') IN {{ list_of(spelled) }}
{%- endif %}
{%- endmacro %}
{% set starts_on = as_day(label.start | identifier) if label.start and not label.is_each_day else day | literal %}
SELECT
    {{ as_id(id_column | identifier, id_types[id_column]) }} AS id,
    {{ as_id(user_column | identifier, id_types[user_column]) if user_column else 'CAST(NULL AS STRING)' }} AS user_id,
    {{ starts_on }} AS starts_on,
{% if label.event %}
    CAST(NULL AS INT) AS label
{% if label.sum %}
    , CAST(NULL AS DOUBLE) AS leadhive_amount
{% endif %}
{% elif label.amount %}
{% set amount = finite(input(label)) %}
    CASE WHEN {{ amount }} > 0D THEN 1 WHEN {{ amount }} IS NOT NULL THEN 0 WHEN {{ plain(input(label)) }} NOT IN ('', 'nan') THEN -1 END AS label,
    {{ amount }} AS leadhive_amount
{% else %}
    CASE
{% for class in label.classes or () %}
        WHEN {{ is_any(input(label), [class], label_is_whole) }} THEN {{ loop.index0 }}
{% endfor %}
{% if label.won %}
        WHEN {{ is_any(input(label), label.won, label_is_whole) }} THEN 1
        WHEN {{ is_any(input(label), label.lost, label_is_whole) if label.lost else plain(input(label)) ~ " <> ''" }} THEN 0
{% elif not label.classes %}
        WHEN {{ is_any(input(label), ['1', 'true', 'yes'], label_is_whole) }} THEN 1
        WHEN {{ is_any(input(label), ['0', 'false', 'no'], label_is_whole) }} THEN 0
        WHEN {{ input(label) ~ ' IS NOT NULL' if label_is_whole else plain(input(label)) ~ " NOT IN ('', 'nan')" }} THEN -1
{% endif %}
    END AS label
{% endif %}
{% for name, feature in features.items() %}
{% set value = '(' ~ feature.sql | replace('leadhive_own_day', starts_on) ~ '\n)' if feature.sql else feature.days_since | identifier if feature.days_since else input(feature) %}
{% set value = (('COALESCE(CAST(%s AS DOUBLE), 0D)' if joined[name] else '%s') % ('leadhive_from_' ~ name) | identifier) if name in joined else value %}
{% set known = 'NOT ' ~ is_any(value, feature.missing) if feature.missing else feature.contains_any and value ~ ' IS NOT NULL' %}
    , {{ 'CASE WHEN ' ~ known ~ ' THEN' if known }}
{% if feature.contains_any %}
        CASE WHEN {% for word in feature.contains_any %}INSTR({{ plain(value) }}, {{ word | lower | literal }}) > 0{{ ' OR ' if not loop.last }}{% endfor %} THEN 1D ELSE 0D END
{% elif feature.days_since or name in dated %}
        CAST({{ days_from(as_day(value), starts_on if on_first_day else day | literal) }} AS DOUBLE)
{% elif types[name] == 'number' %}
        {{ finite(value) }}
{% else %}
{% set trimmed = 'TRIM(' ~ text(value, kinds.get(name)) ~ ')' %}
        CASE WHEN {{ trimmed }} <> '' THEN {{ trimmed }} END
{% endif %}
    {{ 'END ' if known }}AS {{ name | identifier }}
{% endfor %}
{% if overrides %}
    , CASE
{% for override in overrides %}
        WHEN ({{ override.when }}
        ) THEN {{ override.verdict | literal }}
{% endfor %}
    END AS leadhive_override
{% endif %}
FROM ({{ rows }}) AS leads
{% if tags %}
LEFT JOIN (
    SELECT
        user_id AS leadhive_user
        {{- ', p_date AS leadhive_day' if on_first_day }}
{% for tag in tag_names %}
        , {{ tag | identifier }} AS {{ ('leadhive_tag_' ~ tag) | identifier }}
{% endfor %}
{% for tag in named_tags %}
        , {{ tag | identifier }}
{% endfor %}
    FROM ({{ tags }}) AS all_tags
) AS tags
    ON tags.leadhive_user = {{ as_id('leads.' ~ user_column | identifier, id_types[user_column]) }}
    {{- ' AND tags.leadhive_day = ' ~ starts_on if on_first_day }}
{% endif %}
{% for join in joins %}
LEFT JOIN ({{ join.query }}) AS joined_{{ loop.index0 }}
    ON joined_{{ loop.index0 }}.leadhive_key = {{ as_id('leads.' ~ join.key | identifier, join.key_type) }}
    {{- ' AND joined_%d.leadhive_day = %s' % (loop.index0, starts_on) if join.is_by_day }}
{% endfor %}
WHERE {{ starts_on ~ ' IN ' ~ list_of(tag_days) if tags and on_first_day else 'TRUE' }} {{ and_where(where) }}
{% if label.no_event and label.is_each_day %}
    AND leadhive_from_idle_days < {{ label.active or label.within }}
{% endif %}
