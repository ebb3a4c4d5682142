{# The value of one of the server's settings. #}
SET {{ key }}
