"""What every task does before and after its own work."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from airflow.sdk import Asset, BaseHook, BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from leadhive.config.days import decide_day
from leadhive.config.project import Project
from leadhive.errors import LeadhiveError, NotEnoughDataError, TransientError
from leadhive.operators.kept_warnings import kept_warnings
from leadhive.operators.private_logs import kept_private, reads_private_data
from leadhive.warehouse.publishing import prepare, skip
from leadhive.warehouse.run import Run, connect
from leadhive.warehouse.session import Warehouse

log = logging.getLogger(__name__)

REFUSAL_KEY = "refusal"

# Given a run's configuration, its params and whether it is a backfill. Raises for what a schema cannot refuse.
RunCheck = Callable[[dict[str, Any], dict[str, Any], bool], object]

DEFAULT_PORT = 10000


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

    def __init__(
        self,
        *,
        project: Project,
        reads: Sequence[str] = (),
        publishes: Sequence[str] = (),
        check: RunCheck | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.project, self.reads, self.publishes = project, list(dict.fromkeys(reads)), publishes
        self.inlets = [*self.inlets, *(_asset(project, table) for table in self.reads)]
        self.outlets = [*self.outlets, *(_asset(project, table) for table in publishes)]
        self.check = check
        self._warehouse: Warehouse | None = None
        self._is_stopped = False
        self._on_stop: list[Callable[[], object]] = []

    def get_openlineage_facets_on_start(self) -> Any:
        """Named by the server's address, as other jobs on that server name the same tables."""
        from airflow.providers.openlineage.extractors import OperatorLineage
        from openlineage.client.event_v2 import Dataset

        connection = BaseHook.get_connection(self.project.connection)
        namespace = f"hive://{connection.host}:{connection.port or DEFAULT_PORT}"
        inputs = [Dataset(namespace, _in_full(table)) for table in self.reads]
        outputs = [Dataset(namespace, _in_full(table)) for table in self.publishes]
        return OperatorLineage(inputs=inputs, outputs=outputs)

    def on_kill(self) -> None:
        self._is_stopped = True
        for stop in self._on_stop:
            stop()
        if self._warehouse:
            self._warehouse.client.stop()

    @contextmanager
    def _run(self, context: Context) -> Iterator[Run]:
        dag_run, params = context["dag_run"], {name: _tidied(value) for name, value in context["params"].items()}
        is_backfill = dag_run.run_type == "backfill"
        try:
            if self.check:
                self.check(dag_run.conf or {}, params, is_backfill or self.acts_as_backfill)
            # A cron schedule's logical date is the time of the run, which chooses no day.
            is_tick = dag_run.run_type != "manual" and dag_run.logical_date == dag_run.run_after
            day = decide_day(
                self.project.timezone,
                asked=params.get("day"),
                partition_key=dag_run.partition_key,
                logical_date=None if is_tick else dag_run.logical_date,
                run_after=dag_run.run_after,
                is_backfill=is_backfill,
            )
            log.info("This run is for %s.", day)
            with connect(self.project) as self._warehouse:
                if self._is_stopped:
                    self._warehouse.client.stop()
                self._warehouse.remember()
                run = Run(
                    self.project,
                    self._warehouse,
                    day,
                    params,
                    is_backfill or self.acts_as_backfill,
                    key=hashlib.sha256(f"{self.dag_id} {dag_run.run_id}".encode()).hexdigest()[:6],
                    triggered_by=dag_run.triggering_user_name,
                    result_of=lambda task_id: context["ti"].xcom_pull(task_ids=task_id),
                    on_stop=self._on_stop,
                    may_have_lost_params=is_backfill and not dag_run.conf,
                )
                prepare(run.warehouse)
                is_private = reads_private_data(self.project, self.dag_id, params)
                how = {"is_private": is_private, "is_scheduled": self.dag.schedule is not None}
                with (
                    kept_private(run) if is_private else nullcontext(),
                    kept_warnings(run, self.dag_id, self.task_id, **how),
                ):
                    try:
                        yield run
                    except NotEnoughDataError as reason:
                        if not run.is_backfill:
                            raise
                        skip(run, [table for task in self.dag.tasks for table in getattr(task, "publishes", ())])
                        log.warning("%s skips %s. %s", self.dag_id, day, reason)
                        raise AirflowSkipException(f"{self.dag_id} skips {day}.") from None
        except LeadhiveError as error:
            # For the pages, whose users may not read logs.
            context["ti"].xcom_push(REFUSAL_KEY, error.for_page)
            if isinstance(error, TransientError):
                raise
            raise AirflowFailException(str(error)) from error


def _asset(project: Project, table: str) -> Asset:
    name = _in_full(table)
    uri = f"hive://{project.connection}/{name.replace('.', '/')}"
    if name.startswith(f"{project.database}."):
        return Asset(name=name, uri=uri)
    # Airflow fails a task whose Asset shares only its name, or only its URI, with one that another DAG declares.
    return Asset(name=f"{name} in {project.connection}", uri=f"{uri}?as=source")


def _in_full(table: str) -> str:
    return table.lower() if "." in table else f"default.{table.lower()}"
