{# The number of rows of each import of a tag. #}
SELECT p_import, COUNT(*) AS row_count FROM {{ table | table }} WHERE tag = {{ name | literal }} GROUP BY p_import
