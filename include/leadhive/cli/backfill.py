"""`leadhive backfill`."""

import os
from datetime import date
from typing import Annotated

from typer import Argument, Option

from leadhive import paths
from leadhive.cli import console, options
from leadhive.cli.running import main_outputs
from leadhive.cli.workspace import use_airflow_in, workspace
from leadhive.config.loader import load_project
from leadhive.errors import LeadhiveError
from leadhive.local import users_airflow
from leadhive.local.airflow import LocalAirflow


def backfill(
    first: Annotated[str, Argument(metavar="FROM", help="The first day, yyyy-mm-dd.")],
    last: Annotated[str, Argument(metavar="TO", help="The last day.")],
    at_once: Annotated[int, Option(min=1, help="How many days of a DAG may run at the same time.")] = 10,
) -> None:
    """Start an Airflow backfill of every daily DAG that publishes days. Published days are redone."""
    local = LocalAirflow(paths.home())
    if local.is_running:
        os.environ["LEADHIVE_CONFIG"] = str(local.config)
        use_airflow_in(local.folder)
    project = load_project(paths.config())
    days = options.day_range(project, first, last)
    if days[0] < project.start_date:
        raise LeadhiveError(f"{days[0]} is before start_date, {project.start_date}, so Airflow would leave it out.")
    if not local.is_running and not users_airflow.exists():
        raise LeadhiveError(
            "A backfill needs a running Airflow: start one with `leadhive up`, or set AIRFLOW_HOME to your own. "
            f"`leadhive run --day {first} --to {last}` runs the same days without one."
        )
    with workspace("backfill", project, private_airflow=False) as space, space.session() as session:
        from leadhive.warehouse.marks import ensure_marks, pending

        _refuse_unfinished_runs(list(main_outputs(project)), days)
        ensure_marks(session.warehouse)
        for dag_id, table in main_outputs(project).items():
            # Marked first, so that the DAGs which follow wait for the new rows instead of reading the old.
            marked = set(days) - session.marks.days(pending(table))
            session.marks.mark(pending(table), marked)
            try:
                _create(dag_id, days[0], days[-1], at_once)
            except BaseException:
                session.marks.unmark(pending(table), marked)
                raise
            console.show(f"{dag_id}: backfilling {days[0]} to {days[-1]}.")
    console.tell("The DAGs are now unpaused, since a paused DAG's backfill would not start. Follow them in the UI.")


def _refuse_unfinished_runs(dag_ids: list[str], days: list[date]) -> None:
    """Airflow would leave those days out of the backfill, and the DAGs that follow would wait for them in vain."""
    from airflow.models.dagrun import DagRun
    from airflow.utils.state import DagRunState

    for state in (DagRunState.RUNNING, DagRunState.QUEUED):
        for run in DagRun.find(dag_id=dag_ids, state=state):
            if run.partition_key in [day.isoformat() for day in days]:
                raise LeadhiveError(
                    f"The run of {run.dag_id} for {run.partition_key} is still {state.value}, so Airflow would leave "
                    "that day out. Wait for it, mark it as failed, or choose other days."
                )


def _create(dag_id: str, first: date, last: date, at_once: int) -> None:
    from airflow.cli.cli_parser import get_parser
    from airflow.exceptions import AirflowException

    span = ["--from-date", str(first), "--to-date", str(last), "--max-active-runs", str(at_once)]
    for words in (
        ["backfill", "create", "--dag-id", dag_id, *span, "--reprocess-behavior", "completed"],
        ["dags", "unpause", dag_id],
    ):
        arguments = get_parser().parse_args(words)
        try:
            arguments.func(arguments)
        except AirflowException as error:
            raise LeadhiveError(f"Airflow cannot backfill {dag_id}: {error}") from None
