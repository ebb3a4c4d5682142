{# The rows of some days, or of all. Hive's strict mode wants a condition on the partition either way. #}
{% from 'macros/values.sql' import list_of %}
SELECT * FROM {{ table | table }} WHERE p_date {{ 'IS NOT NULL' if days is none else 'IN ' ~ list_of(days) }}
