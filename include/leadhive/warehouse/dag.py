"""What the DAG files build on, so that every DAG has the same policy."""

import pkgutil
from collections.abc import Callable, Sequence
from datetime import datetime, time, timedelta
from typing import Any, Literal

import pendulum
from airflow.sdk import DAG, CronTriggerTimetable, Param

from leadhive.config.project import Notifier, Project
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.warehouse.acceptance import Change
from leadhive.warehouse.marks import ensure_marks, pending, skipped
from leadhive.warehouse.operator import ParamsCheck, Step, WaitFor, asset
from leadhive.warehouse.run import Run
from leadhive.warehouse.sources import SourceTable
from leadhive.warehouse.timetable import EndOfDayTimetable

DAILY_TAG = "daily"
TABLE_NAME = r"^\w+(\.\w+)?$"


def day_param(title: str, description: str) -> Param:
    return Param(None, type=["null", "string"], format="date", title=title, description=description)


def text_param(title: str, description: str, **schema: Any) -> Param:
    return Param(None, type=["null", "string"], maxLength=1000, title=title, description=description, **schema)


def list_param(title: str, description: str) -> Param:
    return Param(None, type=["null", "array"], items={"type": "string"}, title=title, description=description)


def accept_param(*changes: Change) -> Param:
    choices = {"type": "string", "enum": [*changes, ""]}
    description = "After a run has stopped on something that is as it should be: what its message names."
    return Param(
        None, type=["null", "array"], items=choices, examples=list(changes), title="Accept", description=description
    )


def new_dag(
    project: Project,
    name: str,
    doc: str | None,
    params: dict[str, Param],
    runs: Literal["daily", "hourly", "ad hoc"] = "ad hoc",
) -> DAG:
    day = day_param("Day", f"The day to run for. Leave it empty for the day that just ended in {project.timezone}.")
    schedules = {
        "daily": EndOfDayTimetable(project.timezone),
        # A little past the hour, when the last events of the hour have gone through.
        "hourly": CronTriggerTimetable("5 * * * *", timezone=project.timezone),
    }
    return DAG(
        dag_id=project.dag_prefix + name,
        description=(doc or "").strip().partition("\n")[0],
        doc_md=doc,
        schedule=schedules.get(runs),
        start_date=datetime.combine(project.start_date, time(), pendulum.timezone(project.timezone)),
        catchup=False,
        # A paused DAG's runs stay queued, and one without a schedule has nothing to hold back.
        is_paused_upon_creation=None if runs in schedules else False,
        params={"day": day, **params},
        tags=["leadhive", runs],
        default_args={
            "owner": project.owner,
            "pool": project.pool,
            "retries": project.retries,
            "retry_delay": project.retry_delay,
            "execution_timeout": project.task_timeout,
            "on_failure_callback": [_notifier(entry) for entry in project.notify] or None,
        },
    )


class Tasks:
    """Makes the tasks of one DAG. Each step is called with the run and then `arguments`."""

    def __init__(self, project: Project, *arguments: Any, check: ParamsCheck | None = None) -> None:
        self._project = project
        self._arguments = arguments
        self._check = check

    def step(self, step: Callable[..., Any], *, publishes: Sequence[str] = (), alone: bool = False) -> Step:
        """A step that is `alone`, as every publishing one is, runs for one day at a time, in a backfill too."""
        return Step(
            task_id=step.__name__,
            doc_md=step.__doc__,
            project=self._project,
            check=self._check,
            step=lambda run: step(run, *self._arguments),
            outlets=[asset(self._project, table) for table in publishes],
            max_active_tis_per_dag=1 if alone or publishes else None,
        )

    def wait_for_source(self, name: str, task: str | None = None) -> WaitFor:
        def lacking(run: Run, can_wait: bool) -> str | None:
            ensure_marks(run.warehouse)
            return SourceTable(run, name).lacking(run.day, can_wait)

        return self.wait(task or name, lacking, self._project.sources[name].timeout)

    def wait_for_table(self, name: str, table: str, *, required: bool = True) -> WaitFor:
        """Waits for a day that another DAG publishes."""

        def lacking(run: Run, can_wait: bool) -> str | None:
            ensure_marks(run.warehouse)
            if run.day in run.marks.days(pending(table)):
                return f"{name} to redo {run.day}"
            if run.day in run.marks.days(table):
                return None
            if run.day not in run.marks.days(skipped(table)):
                return f"{run.day} to be published in {table}"
            if required:
                raise NotEnoughDataError(f"{name} skipped that day.")
            return None

        # The other DAG first waits for its own sources, and then works.
        longest = max((source.timeout for source in self._project.sources.values()), default=timedelta(0))
        return self.wait(name, lacking, longest + self._project.task_timeout, required)

    def wait(
        self, name: str, lacking: Callable[[Run, bool], str | None], timeout: timedelta, required: bool = True
    ) -> WaitFor:
        return WaitFor(
            task_id=f"wait_for_{name}",
            project=self._project,
            check=self._check,
            lacking=lacking,
            timeout=timeout.total_seconds(),
            required=required,
        )


def _notifier(entry: Notifier) -> Any:
    try:
        return pkgutil.resolve_name(entry.notifier)(**entry.arguments)
    except (ImportError, AttributeError, TypeError) as error:
        raise LeadhiveError(f"notify: {entry.notifier} cannot be set up: {error}") from error
