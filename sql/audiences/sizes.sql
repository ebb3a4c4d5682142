{# How many there are of each kind among the rows of audience.sql, and whether any id is there twice. #}
SELECT leadhive_chosen AS is_chosen, leadhive_held AS is_held, {{ '`change`, ' if with_left }}SUM(copies) AS members, MAX(IF(copies > 1, leadhive_id, NULL)) AS repeated
FROM (
    SELECT leadhive_id, MAX(leadhive_chosen) AS leadhive_chosen, MAX(leadhive_held) AS leadhive_held, {{ 'MAX(`change`) AS `change`, ' if with_left }}COUNT(*) AS copies
    FROM ({{ rows }}) AS audience
    GROUP BY leadhive_id
) AS per_id
GROUP BY leadhive_chosen, leadhive_held{{ ', `change`' if with_left }}
