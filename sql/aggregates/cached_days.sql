{# The first and last day, as numbers from 1970, on which a cache of partial aggregates has events within a range. #}
SELECT MIN(day_number) AS first_day, MAX(day_number) AS last_day
FROM {{ table | table }}
WHERE p_build < 'month' AND day_number BETWEEN {{ first }} AND {{ last }}
