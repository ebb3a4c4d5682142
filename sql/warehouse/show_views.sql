{# The views of a database, or of the connection's own, that may have this name. #}
SHOW VIEWS {{ 'IN ' ~ database | identifier if database }} LIKE {{ name | literal }}
