"""Airflow's side: the operators, the sensor, the timetable and the policy of every DAG."""
