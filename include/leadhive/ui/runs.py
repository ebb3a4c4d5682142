"""Starts runs of leadhive's DAGs, and looks them up, in Airflow's own database."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from airflow.api.common.trigger_dag import trigger_dag
from airflow.exceptions import DagRunAlreadyExists
from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from airflow.models.xcom import XComModel
from airflow.utils.session import create_session
from airflow.utils.types import DagRunTriggeredByType
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError

from leadhive.config.days import ONE_DAY, decide_day
from leadhive.errors import LeadhiveError
from leadhive.ui.visit import Visit
from leadhive.warehouse.operator import REFUSAL_KEY

UNFINISHED = ("queued", "running")


@dataclass(frozen=True)
class Started:
    dag_id: str
    run_id: str
    state: str
    conf: dict[str, Any]
    # What its tasks returned, by task id.
    results: dict[str, Any]
    # Why a task last failed, if leadhive knew.
    refusal: str | None


def why_unready(visit: Visit, *dags: str) -> str | None:
    for dag_id in (visit.project.dag_prefix + dag for dag in dags):
        if not (model := DagModel.get_current(dag_id)) or model.is_stale:
            return f"Airflow has not loaded the DAG {dag_id}. Wait a minute, or look for import errors."
        if model.is_paused:
            return f"The DAG {dag_id} is paused, so its run would never start. Unpause it, and open this page again."
    return None


def run_id_for(*request: object) -> str:
    """The same for the same request, so that a second click finds the run of the first."""
    return f"manual__page_{hashlib.sha256(repr(request).encode()).hexdigest()[:20]}"


def start(visit: Visit, dag: str, run_id: str, conf: dict[str, Any]) -> bool:
    """False if the run was there already."""
    try:
        trigger_dag(
            visit.project.dag_prefix + dag,
            run_id=run_id,
            conf=conf,
            triggered_by=DagRunTriggeredByType.UI,
            triggering_user_name=visit.user.get_name(),
            replace_microseconds=False,
        )
    except (DagRunAlreadyExists, IntegrityError):
        return False
    except ValueError as error:
        raise LeadhiveError(f"Airflow refused the run. If the YAML has just changed, wait a minute. {error}") from None
    return True


def find(visit: Visit, dag: str, run_id: str) -> Started | None:
    dag_id = visit.project.dag_prefix + dag
    with create_session() as session:
        if not (run := session.scalar(select(DagRun).filter_by(dag_id=dag_id, run_id=run_id))):
            return None
        pushed = session.execute(select(XComModel.key, XComModel.task_id, XComModel.value).filter_by(dag_run_id=run.id))
        results, refusal = {}, None
        for key, task_id, value in pushed:
            if key == "return_value":
                results[task_id] = value
            elif key == REFUSAL_KEY:
                refusal = str(value)
        return Started(dag_id, run_id, str(run.state), dict(run.conf or {}), results, refusal)


def last_end(visit: Visit, *dags: str) -> datetime | None:
    """What was read from the warehouse before this time may be outdated."""
    dag_ids = [visit.project.dag_prefix + dag for dag in dags]
    with create_session() as session:
        return session.scalar(select(func.max(DagRun.end_date)).where(DagRun.dag_id.in_(dag_ids)))


def by_day(visit: Visit, dag: str, first: date) -> dict[date, tuple[str, str]]:
    """The state and id of each day's run, from about `first` on: one that is unfinished, else the last that ended."""
    since = datetime.combine(first - ONE_DAY, time(), UTC)
    query = select(DagRun).where(DagRun.dag_id == visit.project.dag_prefix + dag, DagRun.run_after >= since)
    found = {}
    with create_session() as session:
        for run in sorted(session.scalars(query), key=lambda run: (run.state in UNFINISHED, run.end_date or since)):
            with suppress(LeadhiveError):  # It asked for no valid day.
                day = decide_day(
                    visit.project.timezone,
                    asked=(run.conf or {}).get("day"),
                    partition_key=run.partition_key,
                    logical_date=run.logical_date,
                    run_after=run.run_after,
                    is_backfill=run.run_type == "backfill",
                )
                found[day] = (str(run.state), str(run.run_id))
    return found
