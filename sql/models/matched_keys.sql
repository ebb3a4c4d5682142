{# How many ids another source has, and how many of those are among the leads' keys. #}
{% from 'macros/values.sql' import as_id %}
SELECT COUNT(*) AS ids, COUNT(leads.lead_key) AS matched, MIN(other.user_id) AS example
FROM (SELECT DISTINCT user_id FROM ({{ ids }}) AS ids) AS other
LEFT JOIN (SELECT DISTINCT {{ as_id(key | identifier, key_type) }} AS lead_key FROM ({{ rows }}) AS own) AS leads
    ON leads.lead_key = other.user_id
