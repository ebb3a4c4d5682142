{# The views of a database that may have this name. #}
SHOW VIEWS IN {{ database | identifier }} LIKE {{ name | literal }}
