{# Labels leads by the outcomes known on `day`: 1 for an outcome within the horizon, 0 once the horizon has passed
   without one, else NULL. `snapshots` are queries that give the columns of features.sql. #}
{% from 'macros/values.sql' import days_from %}
{% set age = days_from('leads.starts_on', day | literal) %}
{% set leads = snapshots | join('\nUNION ALL\n') %}
{% set key = 'user_id' if label.by == 'user' else 'id' %}
SELECT
    leads.id,
    leads.user_id,
    leads.starts_on,
    CASE
        WHEN leads.starts_on IS NOT NULL AND {{ age }} IS NULL THEN -1
        WHEN won.lead_key IS NOT NULL THEN 1
        WHEN {{ age }} >= {{ label.within }}
            {{- ' AND leads.starts_on >= ' ~ label.since | literal if label.since }} THEN 0
    END AS label
{% for name in features %}
    , leads.{{ name | identifier }}
{% endfor %}
FROM ({{ leads }}) AS leads
LEFT JOIN (
    SELECT DISTINCT started.{{ key }} AS lead_key, started.starts_on
    FROM ({{ leads }}) AS started
    JOIN ({{ outcome_days }}) AS outcomes ON outcomes.lead_key = started.{{ key }}
    {# A day's own events are already in that day's features, so for each_day the horizon starts the day after. #}
    WHERE {{ days_from('started.starts_on', 'outcomes.outcome_day') }} BETWEEN {{ 1 if label.is_each_day else 0 }} AND {{ label.within }}
) AS won ON won.lead_key = leads.{{ key }} AND won.starts_on = leads.starts_on
