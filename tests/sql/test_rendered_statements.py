"""Keeps docs/sql as the demo's DAGs render it. `make docs-sql` writes the files anew."""

import os
import re
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from leadhive import build_dags, paths
from leadhive.config.loader import load_project
from leadhive.local import demo_data
from leadhive.local.runner import params_of
from leadhive.operators.step import StepOperator, shown
from leadhive.warehouse.publishing import prepare
from tests.support import needs
from tests.support.team import june

FOLDER = Path(__file__).parents[2] / "docs" / "sql"
DAY = june(7)
# Each DAG runs up to its last task here. The others hold a trained model's numbers, which vary with XGBoost's version.
SHOWN = {
    "user_tags": ["aggregate", "publish_tags"],
    "lead_scoring": ["featurize", "train", "grade"],
    "audiences": ["build_call_list"],
}
HEADING = "-- The demo's task {} for {}, on Spark. Written by `make docs-sql`, which evens out names and bounds.\n\n"


def give_the_demos_tables(given):
    """A few of its rows, on fixed days."""
    week = [june(day) for day in range(1, 8)]
    copies = [DAY - timedelta(days=back) for back in (14, 7, 0)]
    given("leads", pa.concat_tables(demo_data.leads(day).take(np.arange(0, 100_000, 20)) for day in copies), "p_date")
    given("users", demo_data.users()[:500])
    given("user_online_data", pa.concat_tables(demo_data.visits(day)[:500] for day in week), "p_date")
    given("user_report_detail_data", pa.concat_tables(map(demo_data.reports, week)), "p_date")


def without_random_names(sql, database):
    sql = re.sub(rf"`{database}`\.`(leads|users|user_\w+_data)`", r"`demo`.`\1`", sql).replace(database, "leadhive")
    tokens = dict.fromkeys(re.findall(r"\d{20}_[0-9a-f]{6}", sql))
    for number, token in enumerate(tokens, 1):
        sql = sql.replace(token, f"token{number}")
    # The bounds of the shares are a model's scores.
    for bound, plain in zip(dict.fromkeys(re.findall(r"0\.\d{5,}D", sql)), (0.4, 0.3, 0.2, 0.1), strict=False):
        sql = sql.replace(bound, f"{plain}D")
    # A partial's name and a model's version end in a hash of the YAML, which names the test's database.
    return re.sub(r"(?<=_)[0-9a-f]{8}(?=`)|(?<=20220\d{3}-)[0-9a-f]{8}", "hash", sql)


@pytest.mark.parametrize("digest", ["24210113", "2a21f113"])
def test_a_hash_is_evened_out_with_or_without_letters(digest):
    sql = "SELECT '20220607-{0}', '199999999999' FROM `team`.`leadhive_partial_online_{0}`"
    assert without_random_names(sql.format(digest), "team") == sql.format("hash").replace("team", "leadhive")


def rendered(team):
    for dag in (dag for dag in build_dags(team.folder) if dag.dag_id in SHOWN):
        results, wanted = {}, SHOWN[dag.dag_id]
        run = replace(team.on(DAY), params=params_of(dag, {}), result_of=results.get)
        needed = dag.get_task(wanted[-1]).get_flat_relative_ids(upstream=True) | {wanted[-1]}
        for task in dag.topological_sort():
            if task.task_id in needed and isinstance(task, StepOperator):
                team.warehouse.watched = {name: [] for name in task.templates}
                results[task.task_id] = task.step(run)
            if task.task_id in wanted:
                name, statements = f"{dag.dag_id}.{task.task_id}", shown(team.warehouse.watched, "is not needed")
                text = without_random_names("\n\n".join(statements.values()), team.warehouse.database)
                yield f"{name}.sql", f"{HEADING.format(name, DAY)}{text}\n"


@pytest.mark.spark_only
def test_the_manual_has_the_statements_that_the_demo_runs(team, given):
    needs.program("javac")  # Without it, `scoring: auto` takes another way.
    give_the_demos_tables(given)
    database = team.warehouse.database
    for file in shutil.copytree(paths.DEMO_CONFIG, team.folder).glob("*.yml"):
        file.write_text(re.sub(r"(table: )demo\b|(database: )leadhive", rf"\1\2{database}", file.read_text()))
    team.project = load_project(team.folder)
    prepare(team.warehouse)
    now = dict(rendered(team))
    if os.environ.get("LEADHIVE_WRITE_DOCS"):
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
        for name, text in now.items():
            (FOLDER / name).write_text(text)
    assert {file.name: file.read_text() for file in FOLDER.glob("*.sql")} == now, "Stale: run `make docs-sql`."
