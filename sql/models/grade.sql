{# Each lead's grade, with its reasons and its trend.
   `reasons` is a query. Without one, leads with a grade in `explained` keep the reasons that came with their score.
   In working tables, an amount's predicted value is called probability too. #}
{% from 'macros/grades.sql' import grade_of, overridden, split_of, without_private %}
{% from 'macros/values.sql' import list_of %}
{% set model_grade = grade_of('leads.probability', bounds) %}
SELECT
    leads.id,
{% if is_amount %}
    leads.probability AS value,
    leads.leadhive_amount AS amount,
{% else %}
    leads.probability,
    CASE WHEN leads.probability >= 0.5D THEN 1 WHEN leads.probability >= 0 THEN 0 END AS predicted,
{% endif %}
    {{ overridden(model_grade, 'leads.leadhive_override') if has_overrides else model_grade }} AS grade,
    leads.label,
    {{ split_of('leads', version, last_start, since) }} AS split,
    {{ version.name | literal }} AS model_version,
{% if reasons %}
    {{ without_private('explained.reasons', private) }} AS reasons,
{% elif explained %}
    CASE WHEN {{ model_grade }} IN {{ list_of(explained) }} THEN {{ without_private('leads.reasons', private) }} END AS reasons,
{% else %}
    CAST(NULL AS STRING) AS reasons,
{% endif %}
{% if trend %}
{% set step = trend.step | double ~ (' * ABS(leads.earlier_probability)' if is_amount else '') %}
    CASE
        WHEN leads.earlier_probability IS NULL THEN 'new'
        WHEN leads.probability - leads.earlier_probability > {{ step }} THEN 'rising'
        WHEN leads.earlier_probability - leads.probability > {{ step }} THEN 'falling'
        ELSE 'steady'
    END AS trend,
{% else %}
    CAST(NULL AS STRING) AS trend,
{% endif %}
    leads.user_id,
    {{ model_grade }} AS model_grade,
    {{ 'SUBSTR(leads.leadhive_override, 3)' if has_overrides else 'CAST(NULL AS STRING)' }} AS `override`
FROM ({{ predicted }}) AS leads
{% if reasons %}
LEFT JOIN ({{ reasons }}) AS explained ON explained.id = leads.id
{% endif %}
