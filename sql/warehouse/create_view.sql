{# Names a query for the rest of the session. Spark only. #}
CREATE TEMPORARY VIEW {{ view | identifier }} AS
{{ query }}
