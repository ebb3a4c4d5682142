import json
import secrets
from pathlib import Path

import httpx

from tests.support.command import eventually


class Airflow:
    """What `leadhive up` started, driven through the REST calls that the UI makes."""

    def __init__(self, home, printed):
        self.home = home
        self.login = login = dict(line.split(": ") for line in printed.splitlines())
        self.http = httpx.Client(base_url=login["Airflow"], timeout=60, trust_env=False)
        password = json.loads(Path(login["Password file"]).read_text())[login["User"]]
        assert password not in printed
        token = self.http.post("/auth/token", json={"username": login["User"], "password": password})
        self.http.headers["Authorization"] = f"Bearer {token.json()['access_token']}"

    def call(self, method, path, body=None):
        answer = self.http.request(method, f"/api/v2/{path}", json=body)
        assert answer.is_success, answer.text
        return answer.json()

    def deploy(self, team, **config):
        """Returns the prefix of the DAG ids, which is new each time."""
        prefix = f"t{secrets.token_hex(2)}_"
        team.configure(dag_prefix=prefix, retry_delay="2s", **config)
        self.parse(prefix)
        return prefix

    def parse(self, awaited):
        """Until a DAG has that in its id."""
        # Left to the DAG processor, which dies if another process inserts the same asset at the same time.
        known = self.call("GET", "dags?exclude_stale=false&limit=1")["dags"][0]
        self.call("PUT", f"parseDagFile/{known['file_token']}")
        eventually(lambda: self.call("GET", f"dags?dag_id_pattern={awaited}")["dags"])

    def unpause(self, dag_id):
        self.call("PATCH", f"dags/{dag_id}", {"is_paused": False})

    def trigger(self, dag_id, **conf):
        return self.call("POST", f"dags/{dag_id}/dagRuns", {"logical_date": None, "conf": conf})["dag_run_id"]

    def runs(self, dag_id, run_type):
        return self.call("GET", f"dags/{dag_id}/dagRuns?run_type={run_type}")["dag_runs"]

    def backfills(self, prefix):
        asked = (self.call("GET", f"backfills?dag_id={prefix}{name}") for name in ("user_tags", "user_profile"))
        return [each for found in asked for each in found["backfills"]]

    def tasks(self, dag_id, run_id):
        found = self.call("GET", f"dags/{dag_id}/dagRuns/{run_id}/taskInstances")["task_instances"]
        return {task["task_id"]: task for task in found}

    def finished(self, dag_id, run_type, seconds=600):
        def all_ended():
            runs = self.runs(dag_id, run_type)
            return runs if all(run["state"] in ("success", "failed") for run in runs) else None

        return eventually(all_ended, seconds, pause=2)

    def log(self, dag_id, run_id, task_id):
        return str(self.call("GET", f"dags/{dag_id}/dagRuns/{run_id}/taskInstances/{task_id}/logs/1")["content"])
