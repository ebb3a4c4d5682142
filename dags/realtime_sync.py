"""Copies the real-time tags from Redis, and the events behind them from Kafka, into Hive.

Each run adds the new events to `realtime_events` and refreshes the open days in `realtime_tags`. Once a day's late
events are in, it publishes that day, which `user_profile` waits for.

**Rerun** it at any time. Trigger with `day` to redo a published day: if its keys have left Redis, it is rebuilt from
the events.

**After a failure**, check that the Flink job and `leadhive realtime write` run. The next run catches up.
"""

from collections.abc import Iterator

from airflow.sdk import DAG

from leadhive.config.project import Project
from leadhive.operators.dag import new_dag
from leadhive.operators.tasks import Tasks
from leadhive.realtime import steps
from leadhive.realtime.schema import RealtimeTables


def build(project: Project) -> Iterator[DAG]:
    if not project.realtime or not project.live_tags:
        return
    with new_dag(project, "realtime_sync", __file__, __doc__, {}, "hourly") as dag:
        tasks, tables = Tasks(dag, project), RealtimeTables(project)
        land_events = tasks.step(steps.land_events, sql=["realtime/new_events.sql"], one_run_at_a_time=True)
        copy_values = tasks.step(
            steps.copy_values,
            sql=["realtime/from_keys.sql", "realtime/from_events.sql"],
            reads=[tables.events.name],
            publishes=[tables.tags.name],
        )

        land_events >> copy_values
        if project.realtime.clickhouse:
            land_events >> tasks.step(steps.copy_to_clickhouse, one_run_at_a_time=True)
    yield dag
