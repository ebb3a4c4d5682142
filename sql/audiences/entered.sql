{# Everyone who was in either group on one of these days, once, with the first of them. Under another share, they
   may have been in the other group, so those days do not count. #}
{% from 'macros/values.sql' import list_of %}
SELECT id, MAX(user_id) AS user_id, MIN(p_date) AS starts_on, MAX(is_held_back) AS is_held_back
FROM {{ table | table }}
WHERE audience = {{ audience | literal }} AND p_date IN {{ list_of(days) }} AND control = {{ share | double }}
GROUP BY id
