{# How many of each group have converted. `results` has `key` and label. #}
SELECT entered.is_held_back, COUNT(*) AS members, COUNT(won.lead_key) AS won
FROM ({{ entered }}) AS entered
LEFT JOIN (SELECT DISTINCT {{ key }} AS lead_key FROM ({{ results }}) AS results WHERE label = 1) AS won
    ON won.lead_key = entered.{{ key }}
GROUP BY entered.is_held_back
