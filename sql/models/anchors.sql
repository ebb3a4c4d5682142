{# Each key that leads have, with the leads' own days. #}
{% from 'macros/values.sql' import as_day, as_id %}
SELECT DISTINCT {{ as_id(key | identifier, key_type) }} AS leadhive_key, {{ as_day(start | identifier) }} AS leadhive_day
FROM ({{ rows }}) AS leads
