{# Whether a query gives any row. With `most`, also how many, up to that number. #}
SELECT 1 AS found FROM ({{ rows }}) AS asked LIMIT {{ most | default(1) }}
