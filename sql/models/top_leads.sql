{# The best leads of each grade, open ones and others apart, so that a page need not read the whole day.
   `first_steps` say where each of these groups has enough leads, so that the rest need no sorting. #}
SELECT *
FROM (
    SELECT
        graded.*,
        ROW_NUMBER() OVER (PARTITION BY grade, split = 'open' ORDER BY {{ score }} DESC, id) AS place
    FROM ({{ graded }}) AS graded
    WHERE FLOOR({{ score }} * {{ steps | double }}) >= CASE
{% for (grade, is_open), step in first_steps.items() %}
        WHEN grade = {{ grade | literal }} AND split {{ '=' if is_open else '<>' }} 'open' THEN {{ step }}
{% endfor %}
    END
) AS ranked
WHERE place <= {{ leads }}
