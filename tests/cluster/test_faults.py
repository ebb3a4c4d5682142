"""Faults of the cluster are retried, and a statement that is wrong is not."""

import time

import pytest

from leadhive.errors import TransientError
from leadhive.warehouse.server_errors import SqlError
from tests.cluster import servers
from tests.support.airflow_api import Airflow
from tests.support.command import eventually, leadhive
from tests.support.stalling import is_writing, stall_the_write

pytestmark = pytest.mark.parametrize("engine", [servers.param("hive3")], indirect=True, scope="session")


def test_a_task_whose_container_is_killed_is_retried(engine, team, given):
    stall_the_write(team, given, 25, retry_delay="2s")
    try:
        airflow = Airflow(None, leadhive("up", "--port", 0).stdout)
        airflow.unpause("user_tags")
        (run,) = eventually(lambda: airflow.runs("user_tags", "scheduled"))
        eventually(lambda: is_writing(team))
        time.sleep(8)
        for container in eventually(engine.containers):
            container.kill()
        assert [run["state"] for run in airflow.finished("user_tags", "scheduled")] == ["success"]
        assert airflow.tasks("user_tags", run["dag_run_id"])["publish_tags"]["try_number"] == 2
        assert "exitCode=137" in airflow.log("user_tags", run["dag_run_id"], "publish_tags")
    finally:
        leadhive("down")
    assert team.values("user_tags_base", None, "user_id") == [("zombie",)]


def test_a_metastore_that_does_not_answer_is_waited_for_but_a_missing_table_is_not(engine, warehouse, given):
    query, metastore = f"SELECT id FROM {given('users', {'id': ['a']})}", engine.metastore.process()
    metastore.suspend()
    try:
        with pytest.raises(TransientError):
            warehouse.fetch(query)
    finally:
        metastore.resume()
    assert warehouse.fetch(query) == [{"id": "a"}]
    with pytest.raises(SqlError) as refusal:
        warehouse.fetch(f"{query}_and_more")
    assert not isinstance(refusal.value, TransientError)
