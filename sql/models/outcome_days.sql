{# Each id's days with an outcome, up to `day`. #}
{% from 'macros/days.sql' import and_where, between_days, day_of %}
{% from 'macros/values.sql' import as_id %}
SELECT DISTINCT {{ as_id(key | identifier, key_type) }} AS lead_key, {{ day_of(source) }} AS outcome_day
FROM {{ source.table | table }}
WHERE {{ between_days(source, since or source.history_from, day) }} {{ and_where(source.where) }}
