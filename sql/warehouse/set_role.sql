{# Takes up a role or, with none, goes back to the login's ordinary ones. #}
SET ROLE {{ role | identifier if role else 'ALL' }}
