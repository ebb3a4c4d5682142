{# A statistic of each user's values: how many differ, or the most frequent ones.
   `days` are the rows of aged.sql, here one for each user, day and value, with how many `events` had it.
   `seen` is a value, and `place` its rank. Of equally frequent values, the lowest comes first. #}
SELECT user_id, {{ statistic }} AS {{ name | identifier }}
FROM (
    SELECT user_id, seen{{ ', ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY times DESC, seen) AS place' if places }}
    FROM (
        SELECT user_key AS user_id, {{ value }} AS seen, SUM({{ events }}) AS times
        FROM ({{ days }}) AS days
        WHERE {{ value }} IS NOT NULL
        GROUP BY user_key, {{ value }}
    ) AS per_value
) AS ranked
{{ 'WHERE place <= %d\n' % places if places }}GROUP BY user_id
