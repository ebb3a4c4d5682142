{# The day's members, compared with an earlier day's if there is one. `leadhive_chosen` is 1 for those who belong on
   the list unless they are held back. `with_left` adds those who have left, and `keeps_all` everyone. #}
{% set was_member = 'earlier.leadhive_id IS NOT NULL' if earlier else 'FALSE' %}
{% set is_member = 'today.leadhive_member = 1' %}
SELECT
    {{ 'COALESCE(today.leadhive_id, earlier.leadhive_id)' if with_left else 'today.leadhive_id' }} AS leadhive_id,
    today.leadhive_user,
    CASE WHEN {{ is_member }} THEN today.leadhive_rank END AS leadhive_rank,
{% for column in columns %}
    today.{{ column | identifier }},
{% endfor %}
{% if with_left %}
    CASE WHEN earlier.leadhive_id IS NULL THEN 'joined' WHEN {{ is_member }} THEN 'stayed' ELSE 'left' END AS `change`,
{% endif %}
    COALESCE(today.leadhive_held, 0) AS leadhive_held,
    today.leadhive_open,
    {{ 1 if with_left else 'IF(' ~ is_member ~ (' AND NOT (' ~ was_member ~ ')' if only_new else '') ~ ', 1, 0)' }} AS leadhive_chosen
FROM ({{ today }}) AS today
{% if earlier %}
{{ 'FULL OUTER' if with_left else 'LEFT' }} JOIN (SELECT leadhive_id FROM ({{ earlier }}) AS members) AS earlier
    ON earlier.leadhive_id = today.leadhive_id
{% endif %}
{% if with_left and not keeps_all %}
WHERE {{ is_member }} OR {{ was_member }}
{% endif %}
