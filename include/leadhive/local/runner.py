"""Runs the real DAGs in this process, with no scheduler."""

import signal
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from functools import cache
from typing import Any

import httpx
from airflow.listeners.listener import get_listener_manager
from airflow.sdk import DAG, Context
from airflow.sdk.exceptions import AirflowFailException, AirflowSensorTimeout, AirflowTaskTimeout, ParamValidationError
from airflow.sdk.execution_time.supervisor import in_process_api_server
from airflow.utils import db

from leadhive import build_dags, paths
from leadhive.config.base import suggest
from leadhive.errors import LeadhiveError
from leadhive.operators.base import WarehouseTask
from leadhive.operators.dag import DAILY_TAG
from leadhive.operators.sensor import InputSensor

_EXPLAINED = (LeadhiveError, AirflowFailException, AirflowSensorTimeout, AirflowTaskTimeout, ParamValidationError)


class Runner:
    """Needs an Airflow home of its own, whose database it creates."""

    def __init__(self, on_task: Callable[[str], object]) -> None:
        self.dags = {dag.dag_id: dag for dag in build_dags(paths.config())}
        self._failures: list[tuple[str, BaseException]] = []
        self._results: dict[str, Any] = {}
        self._on_task = on_task
        self._on_terminate = signal.getsignal(signal.SIGTERM)
        _start_airflow()
        for task in (task for dag in self.dags.values() for task in dag.tasks):
            assert isinstance(task, WarehouseTask)
            task.retries = 0
            task.on_execute_callback = [self._note_start]
            task.on_success_callback = [self._note_result]
            task.on_failure_callback = [*task.on_failure_callback, self._note_failure]
            if isinstance(task, InputSensor):
                task.timeout = 0

    @property
    def daily(self) -> list[str]:
        """In the order in which they follow each other."""
        return [dag_id for dag_id, dag in self.dags.items() if DAILY_TAG in dag.tags]

    def dag(self, dag_id: str) -> DAG:
        if dag_id not in self.dags:
            raise LeadhiveError(f"There is no DAG {dag_id}. {suggest(dag_id, self.dags)}")
        return self.dags[dag_id]

    def run(
        self,
        dag_id: str,
        day: date | None,
        conf: Mapping[str, Any] | None = None,
        *,
        as_backfill: bool = False,
        without: str | None = None,
    ) -> dict[str, Any]:
        """What each task returned, by task id. `without` names one that is not run."""
        dag, conf = self.dag(dag_id), {**(conf or {}), **({"day": day.isoformat()} if day else {})}
        for task in dag.tasks:
            assert isinstance(task, WarehouseTask)
            task.acts_as_backfill = as_backfill
        params_of(dag, conf)
        self._failures.clear()
        self._results = {}
        now = datetime.now(UTC)
        try:
            run = dag.test(run_after=now, logical_date=now, run_conf=conf, mark_success_pattern=without)
        finally:
            # As a scheduler does. OpenLineage's processes would otherwise use the database while it is being removed.
            get_listener_manager().hook.before_stopping(component=self)
        for name, error in self._failures:
            if isinstance(error, _EXPLAINED):
                raise LeadhiveError(f"{name}: {error}")
            raise error
        if run.state != "success":
            raise RuntimeError(f"{dag_id} ended as {run.state}.")
        return self._results

    def _note_start(self, context: Context) -> None:
        # Airflow has just put in its own handler, which would let the command go on after a SIGTERM.
        signal.signal(signal.SIGTERM, self._on_terminate)
        self._on_task(_name(context))

    def _note_result(self, context: Context) -> None:
        instance = context["ti"]
        if (result := instance.xcom_pull(task_ids=instance.task_id)) is not None:
            self._results[instance.task_id] = result

    def _note_failure(self, context: Context) -> None:
        error = context["exception"]
        self._failures.append((_name(context), error if isinstance(error, BaseException) else RuntimeError(error)))


def params_of(dag: DAG, conf: Mapping[str, Any]) -> dict[str, Any]:
    """Each param's value, once it is known to fit its schema."""
    values = {}
    for name in dag.params:
        param = dag.params.get_param(name)
        value = conf.get(name, param.value)
        try:
            values[name] = type(param)(value, **param.schema).resolve()
        except ParamValidationError as error:
            cause = "it is required" if value is None else str(error).splitlines()[0]
            raise LeadhiveError(f"{dag.dag_id} cannot run with this `{name}`: {cause}.") from None
    return values


@cache
def _start_airflow() -> None:
    db.initdb()
    # The first request to the tasks' API builds its routes, which takes seconds. Now the engine is still starting.
    httpx.Client(transport=in_process_api_server().transport).get("http://in-process.invalid/health")


def _name(context: Context) -> str:
    return f"{context['ti'].dag_id}.{context['ti'].task_id}"
