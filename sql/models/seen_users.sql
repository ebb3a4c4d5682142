{# A population of events: everyone who has one. #}
SELECT leadhive_key AS user_id FROM ({{ users }}) AS users
