{# How many of each group have the `wanted` label. `results` has `key` and label. #}
SELECT entered.is_held_back, COUNT(*) AS members, COUNT(won.lead_key) AS won
FROM ({{ entered }}) AS entered
LEFT JOIN (SELECT DISTINCT {{ key }} AS lead_key FROM ({{ results }}) AS results WHERE label = {{ wanted }}) AS won
    ON won.lead_key = entered.{{ key }}
GROUP BY entered.is_held_back
