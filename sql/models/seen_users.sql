{# A population of events: everyone who has one. #}
SELECT DISTINCT user_id FROM ({{ ids }}) AS events WHERE user_id <> ''
