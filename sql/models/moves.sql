{# How many leads move from each grade to each other. #}
SELECT leadhive_before AS `before`, leadhive_after AS `after`, COUNT(*) AS leads
FROM ({{ moved }}) AS moved
GROUP BY leadhive_before, leadhive_after
