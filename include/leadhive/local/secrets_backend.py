"""Lends a private Airflow the connections and variables of the user's own."""

from airflow.secrets import BaseSecretsBackend

from leadhive.local import users_airflow


class UsersSecrets(BaseSecretsBackend):
    def get_conn_value(self, conn_id: str, team_name: str | None = None) -> str | None:
        return users_airflow.connection(conn_id)

    def get_variable(self, key: str, team_name: str | None = None) -> str | None:
        return users_airflow.variable(key)
