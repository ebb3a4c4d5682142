{# How many ids have an outcome, and how many of those are among the leads. #}
SELECT COUNT(*) AS ids, COUNT(leads.lead_key) AS matched, MIN(outcomes.lead_key) AS example
FROM (SELECT DISTINCT lead_key FROM ({{ outcomes }}) AS dated) AS outcomes
LEFT JOIN (SELECT DISTINCT {{ key }} AS lead_key FROM ({{ rows }}) AS featured) AS leads
    ON leads.lead_key = outcomes.lead_key
