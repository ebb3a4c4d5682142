{# The stored rows of partial.sql for a range of days. A day that was aggregated again counts from its newest build.
   Where a month's build is read, its days are left out of the others. #}
SELECT * FROM {{ table | table }}
WHERE p_build IN ({{ builds | map('literal') | join(', ') }})
    AND day_number BETWEEN {{ first }} AND {{ last }}
{% for build, from_day, to_day in superseded %}
    AND (p_build <> {{ build | literal }} OR day_number < {{ from_day }} OR day_number > {{ to_day }})
{% endfor %}
