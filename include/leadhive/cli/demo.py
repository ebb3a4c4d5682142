"""`leadhive demo`."""

import csv
import io
import multiprocessing
import os
import shlex
import shutil
import sys
from datetime import date
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from leadhive import paths
from leadhive.cli import console
from leadhive.cli.backtest import show_replay
from leadhive.cli.demo_realtime import demo_realtime
from leadhive.cli.demo_sources import SCORED_DAYS, TAGGED_DAYS, earlier_days, last_days, load_leads, load_users
from leadhive.cli.workspace import Workspace, configured_project, workspace

if TYPE_CHECKING:
    from leadhive.training.replay import Replay
    from leadhive.warehouse.storage import Location


def demo(
    realtime: Annotated[bool, Option("--realtime", help="Show real-time tags, on Kafka, Flink and Redis.")] = False,
) -> None:
    """Generate data, run the daily DAGs for a few days, and print grades, a backtest and a call list."""
    if realtime:
        demo_realtime()
        return
    os.environ["LEADHIVE_CONFIG"] = str(paths.DEMO_CONFIG)
    project = configured_project()
    days = last_days(project, SCORED_DAYS)
    # The leads are scored beside the tags, since one DAG at a time leaves a core idle.
    beside = multiprocessing.get_context("spawn").Pool(1)
    scored_days, sender = multiprocessing.Pipe(duplex=False)
    with workspace("demo", project, small_data=True) as space, beside:
        scoring = beside.apply_async(_score_leads, [days, sender], error_callback=sender.send)
        load_users(space)
        for day in days[-TAGGED_DAYS:]:
            for dag_id in ("user_tags", "marriage"):
                _run(space, dag_id, day)
        for day in days:
            if isinstance(scored := scored_days.recv(), BaseException):
                raise scored
            if day == days[0]:
                replay = _backtest(space)
            if day in days[-TAGGED_DAYS:]:
                profile = _run(space, "user_profile", day)
        call_list = scoring.get()
    from leadhive.warehouse.exports import Exports

    counts, model, users = scored["count_grades"], scored["train"], profile["publish_profile"]["users"]
    command = "leadhive" if shutil.which("leadhive") else shlex.quote(os.path.relpath(sys.argv[0]))
    console.tell(f"\n{users:,} generated users have {len(project.tags)} tags in {project.database}.user_profile.")
    console.tell(f"To see grades, reasons, models and tags: {command} up, then leadhive in Airflow's menu.\n")
    leads = sum(row["leads"] for row in counts)
    console.show(f"{leads:,} generated leads on {days[-1]}, held-out AUC {model['auc']:.3f}")
    for text in model["cautions"]:
        console.show(text)
    console.show_grades(counts)
    console.show(f"\nA backtest: had a model scored the open leads on {replay.days[0].name}, knowing nothing later.")
    show_replay(replay)
    _show_call_list(Exports(project).folder / f"call_list_{days[-1]}.csv", call_list["build_call_list"])


def _show_call_list(file: "Location", built: dict[str, Any]) -> None:
    rows = csv.DictReader(io.StringIO(file.read_bytes().decode("utf-8-sig")))
    console.show(
        f"\nThe call list has {built['rows']} open leads, and {built['held_back']} are held back. Each team's first:"
    )
    shown = ["owner", "email", "grade", "reasons"]
    console.show_rows(shown, [[row[name] for name in shown] for row in rows if row["rank"] == "1"])
    console.tell(f"All of it is in {file.path}")


def _score_leads(days: list[date], results: Connection) -> dict[str, Any]:
    with workspace("demo-leads", configured_project(), small_data=True) as space:
        load_leads(space)
        for day in days:
            results.send(_run(space, "lead_scoring", day))
        return _run(space, "audiences", days[-1])


def _backtest(space: Workspace) -> "Replay":
    from leadhive.lifecycle.backtest import backtest

    replayed = earlier_days(space.project)[-1]
    with space.session() as run:
        run.warehouse.remember()
        return backtest(run, "lead_scoring", replayed, replayed, None, None, console.progress)


def _run(space: Workspace, dag_id: str, day: date) -> dict[str, Any]:
    space.shows_tasks = False
    console.progress(f"{dag_id} for {day}")
    return space.runner.run(dag_id, day)
