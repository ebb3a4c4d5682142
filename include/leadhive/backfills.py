"""Backfills every daily DAG at once, for `leadhive backfill` and the Days page."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time

from airflow.exceptions import AirflowException
from airflow.models.backfill import Backfill, ReprocessBehavior, _create_backfill
from airflow.models.dagrun import DagRun
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState
from sqlalchemy import select

from leadhive.config.project import Project
from leadhive.errors import LeadhiveError
from leadhive.models.tables import ScorerTables
from leadhive.tags.tables import TagTables
from leadhive.warehouse.marks import ensure_marks, pending
from leadhive.warehouse.run import Run


def main_outputs(project: Project) -> dict[str, str]:
    """The table that each daily DAG is there for, by DAG id, in the order in which they follow each other."""
    tables = {name: ScorerTables(project, name).results.name for name in project.scorers}
    if project.population:
        tables = {"user_tags": TagTables(project).base, **tables, "user_profile": TagTables(project).profile}
    return {project.dag_prefix + name: table for name, table in tables.items()}


def start_backfills(run: Run, days: Sequence[date], at_once: int, user: str | None) -> Iterator[str]:
    """Yields each DAG's id once its backfill exists."""
    outputs = main_outputs(run.project)
    _refuse_unfinished(list(outputs), days)
    ensure_marks(run.warehouse)
    for dag_id, table in outputs.items():
        # Marked first, so that the DAGs which follow wait for the new rows instead of reading the old.
        marked = set(days) - run.marks.days(pending(table))
        run.marks.mark(pending(table), marked)
        try:
            _create(dag_id, days, at_once, user)
        except BaseException:
            run.marks.unmark(pending(table), marked)
            raise
        yield dag_id


def _refuse_unfinished(dag_ids: list[str], days: Sequence[date]) -> None:
    """Airflow would leave out those days or that DAG, and the DAGs that follow would wait for them in vain."""
    for state in (DagRunState.RUNNING, DagRunState.QUEUED):
        for run in DagRun.find(dag_id=dag_ids, state=state):
            if run.partition_key in [day.isoformat() for day in days]:
                raise LeadhiveError(
                    f"The run of {run.dag_id} for {run.partition_key} is still {state.value}, so Airflow would leave "
                    "that day out. Wait for it, mark it as failed, or choose other days."
                )
    with create_session() as session:
        unfinished = select(Backfill.dag_id).where(Backfill.dag_id.in_(dag_ids), Backfill.completed_at.is_(None))
        if busy := session.scalar(unfinished):
            raise LeadhiveError(f"An earlier backfill of {busy} has not ended. Wait for it, or cancel it.")


def _create(dag_id: str, days: Sequence[date], at_once: int, user: str | None) -> None:
    try:
        # Airflow's command and its REST API both come to this function, and neither can be called from its server.
        _create_backfill(
            dag_id=dag_id,
            from_date=datetime.combine(days[0], time(), UTC),
            to_date=datetime.combine(days[-1], time(), UTC),
            max_active_runs=at_once,
            reverse=False,
            dag_run_conf=None,
            triggering_user_name=user,
            reprocess_behavior=ReprocessBehavior.COMPLETED,
        )
    except (AirflowException, ValueError) as error:
        raise LeadhiveError(f"Airflow cannot backfill {dag_id}: {error}") from None
