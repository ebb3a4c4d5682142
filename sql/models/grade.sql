{# Each lead's grade, with its reasons and its trend.
   `reasons` is a query. Without one, leads with a grade in `explained` keep the reasons that came with their score. #}
{% from 'macros/grades.sql' import grade_of, overridden, split_of %}
{% from 'macros/values.sql' import list_of %}
{% set model_grade = grade_of('leads.probability', bounds) %}
SELECT
    leads.id,
    leads.probability,
    CASE WHEN leads.probability >= 0.5D THEN 1 WHEN leads.probability >= 0 THEN 0 END AS predicted,
    {{ overridden(model_grade, 'leads.leadhive_override') if has_overrides else model_grade }} AS grade,
    leads.label,
    {{ split_of('leads', version, last_start, since) }} AS split,
    {{ version.name | literal }} AS model_version,
{% if reasons %}
    explained.reasons,
{% elif explained %}
    CASE WHEN {{ model_grade }} IN {{ list_of(explained) }} THEN leads.reasons END AS reasons,
{% else %}
    CAST(NULL AS STRING) AS reasons,
{% endif %}
{% if trend %}
    CASE
        WHEN leads.earlier_probability IS NULL THEN 'new'
        WHEN leads.probability - leads.earlier_probability > {{ trend.step | double }} THEN 'rising'
        WHEN leads.earlier_probability - leads.probability > {{ trend.step | double }} THEN 'falling'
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
