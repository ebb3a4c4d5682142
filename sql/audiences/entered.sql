{# Everyone who was in either group on a day of these `ranges`, or is `known` from earlier days, once, with the first.
   Under another share, they may have been in the other group, so those days do not count. #}
SELECT id, MAX(user_id) AS user_id, MIN(starts_on) AS starts_on, MAX(is_held_back) AS is_held_back
FROM (
    SELECT id, user_id, p_date AS starts_on, is_held_back
    FROM {{ table | table }}
    WHERE audience = {{ audience | literal }} AND control = {{ share | double }} AND (
{% for first, last in ranges %}
        {{ 'OR ' if not loop.first }}p_date BETWEEN {{ first | literal }} AND {{ last | literal }}
{% endfor %}
    )
{% if known %}
    UNION ALL
    SELECT id, user_id, starts_on, is_held_back FROM ({{ known }}) AS known
{% endif %}
) AS entries
GROUP BY id
