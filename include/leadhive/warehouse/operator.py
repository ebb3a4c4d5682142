"""The Airflow tasks: one that runs a step on the warehouse, and one that waits for an input."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from airflow.sdk import Asset, BaseOperator, BaseSensorOperator, Context
from airflow.sdk.exceptions import AirflowFailException, AirflowSensorTimeout, AirflowSkipException

from leadhive.config.base import suggest
from leadhive.config.days import decide_day
from leadhive.config.project import Project
from leadhive.errors import LeadhiveError, NotEnoughDataError, TransientError
from leadhive.warehouse.marks import ensure_marks, pending, skipped
from leadhive.warehouse.run import Run, connect
from leadhive.warehouse.session import Warehouse
from leadhive.warehouse.timetable import EndOfDayTimetable

log = logging.getLogger(__name__)

LONGEST_PAUSE_SECONDS = 60
REFUSAL_KEY = "refusal"

# Raises for params that are bad in a way that their schema cannot say.
ParamsCheck = Callable[[Project, dict[str, Any]], object]


def asset(project: Project, table: str) -> Asset:
    return Asset(name=table, uri=f"hive://{project.connection}/{table.replace('.', '/')}")


def _tidied(value: Any) -> Any:
    """A form sends a list as it was typed, with any blank lines and spaces."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return [each.strip() for each in value if each.strip()]
    return value


class WarehouseTask(BaseOperator):
    """Checks the run's params, decides its day, opens a session, and tells Airflow which errors to retry."""

    ui_color = "#fdebb3"
    # `leadhive run` sets this for a range of days, which Airflow sees as manual runs.
    acts_as_backfill = False

    def __init__(self, *, project: Project, check: ParamsCheck | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.project = project
        self._check = check
        self._warehouse: Warehouse | None = None
        self._is_stopped = False

    def on_kill(self) -> None:
        self._is_stopped = True
        if self._warehouse:
            self._warehouse.client.stop()

    @contextmanager
    def _run(self, context: Context) -> Iterator[Run]:
        dag_run, params = context["dag_run"], {name: _tidied(value) for name, value in context["params"].items()}
        is_backfill = dag_run.run_type == "backfill"
        try:
            self._check_params(dag_run.conf or {}, params, is_backfill)
            if self._check:
                self._check(self.project, params)
            day = decide_day(
                self.project.timezone,
                asked=params.get("day"),
                partition_key=dag_run.partition_key,
                logical_date=dag_run.logical_date,
                run_after=dag_run.run_after,
                is_backfill=is_backfill,
            )
            log.info("This run is for %s.", day)
            with connect(self.project) as self._warehouse:
                if self._is_stopped:
                    self._warehouse.client.stop()
                run = Run(
                    self.project,
                    self._warehouse,
                    day,
                    params,
                    is_backfill or self.acts_as_backfill,
                    key=hashlib.sha256(f"{self.dag_id} {dag_run.run_id}".encode()).hexdigest()[:6],
                    triggered_by=dag_run.triggering_user_name,
                    result_of=lambda task_id: context["ti"].xcom_pull(task_ids=task_id),
                )
                try:
                    yield run
                except NotEnoughDataError as reason:
                    if not run.is_backfill:
                        raise
                    self._mark_skipped(run)
                    log.warning("%s skips %s. %s", self.dag_id, day, reason)
                    raise AirflowSkipException(str(reason)) from reason
        except LeadhiveError as error:
            # For the pages, whose users may not read logs.
            context["ti"].xcom_push(REFUSAL_KEY, str(error))
            if isinstance(error, TransientError):
                raise
            raise AirflowFailException(str(error)) from error

    def _check_params(self, conf: dict[str, Any], params: dict[str, Any], is_backfill: bool) -> None:
        declared = list(self.dag.params)
        for name in conf:
            if name not in declared:
                raise LeadhiveError(f"{self.dag_id} has no param {name}. {suggest(name, declared)}")
        if params.get("retrain") and (is_backfill or self.acts_as_backfill):
            raise LeadhiveError("A backfill follows the training calendar. To retrain, trigger a single run.")

    def _mark_skipped(self, run: Run) -> None:
        ensure_marks(run.warehouse)
        for task in self.dag.tasks:
            for outlet in task.outlets:
                run.marks.mark(skipped(outlet.name), [run.day])
                run.marks.unmark(pending(outlet.name), [run.day])


class Step(WarehouseTask):
    """Calls `step(run)`. What that returns is the task's XCom."""

    def __init__(self, *, step: Callable[[Run], Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._step = step

    def execute(self, context: Context) -> Any:
        with self._run(context) as run:
            ensure_marks(run.warehouse)
            self._announce_day(context, run)
            return self._step(run)

    def _announce_day(self, context: Context, run: Run) -> None:
        """A scheduled run's Asset events carry its day as their partition key. A triggered run's get it here."""
        if not isinstance(self.dag.timetable, EndOfDayTimetable) or context["dag_run"].partition_key:
            return
        for outlet in self.outlets:
            # Airflow 3.2 has no such set. The event without a key starts the DAGs that have `schedule=[asset]`.
            keys: set[str | None] = getattr(context["outlet_events"][outlet], "partition_keys", set())
            keys.update({run.day.isoformat(), None})


class WaitFor(WarehouseTask, BaseSensorOperator):
    """Waits, without holding a worker slot, until `lacking(run, can_wait)` names nothing."""

    def __init__(
        self, *, lacking: Callable[[Run, bool], str | None], timeout: float, required: bool, **kwargs: Any
    ) -> None:
        interval = min(max(timeout / 10, 1), LONGEST_PAUSE_SECONDS)
        super().__init__(mode="reschedule", timeout=timeout, poke_interval=interval, **kwargs)
        self._lacking = lacking
        self._required = required
        self._awaited: str | None = None

    def poke(self, context: Context) -> bool:
        with self._run(context) as run:
            self._awaited = self._lacking(run, self.timeout > 0)
        if self._awaited:
            log.info("Waiting for %s.", self._awaited)
        return not self._awaited

    def execute(self, context: Context) -> None:
        try:
            super().execute(context)
        except AirflowSensorTimeout:
            if self._required:
                raise AirflowSensorTimeout(f"Gave up waiting for {self._awaited}.") from None
            log.warning("Gave up waiting for %s, and going on without it.", self._awaited)
