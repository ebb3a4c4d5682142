"""From a file to published days, and a repair, with the commands alone."""

import json
import shlex

import pytest

from tests.support.command import leadhive
from tests.support.leads import leads
from tests.support.team import june

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]


@pytest.mark.full
def test_init_prints_the_commands_that_lead_to_grades(warehouse, tmp_path, monkeypatch):
    name = warehouse.database
    frame = leads(300).drop(columns="lead_id").rename(columns={"visits": "Nº visits", "channel": "select"})
    frame.assign(converted=frame["converted"].map({1: "Yes", 0: "No"})).to_csv(
        tmp_path / f"{name}.csv", sep=";", index=False
    )
    printed = leadhive("init", tmp_path / "config", "--from", tmp_path / f"{name}.csv", "--label", "converted").stdout
    export, load, check, run = map(shlex.split, printed.splitlines())
    monkeypatch.setenv(*export[1].split("="))
    complaint = leadhive(*check[1:], status=2).stderr.splitlines()[-1]
    assert "cannot be read" in complaint
    assert "org.apache" not in complaint
    for command in (load, check, run):
        leadhive(*command[1:])
    query = f"SELECT 'nº' AS name, COUNT(*) AS leads, COUNT(label) AS known FROM leadhive.{name}_scoring_grade"
    query += " WHERE p_date IS NOT NULL;"
    counted = leadhive("sql", query, LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0)
    assert counted.stdout == f"name,leads,known\nnº,300,{frame['converted'].count()}\n"


@pytest.mark.full
def test_a_repair_redoes_the_days_whose_windows_cover_the_corrected_one(team, tmp_path):
    table, file = team.warehouse.own("visits"), tmp_path / "visits.csv"
    source = {"table": table, "holds": "events", "id": "user_id", "day": "p_date"}
    total = {"kind": "statistic", "source": "visits", "aggregate": "sum", "of": "minutes", "window": 2}
    team.configure(sources={"visits": source}, population="visits", tags={"minutes": total})

    def load(rows):
        file.write_text("User ID,Minutes,Day\n" + rows)
        leadhive("load", file, "--table", table, "--id", "user id", "--day-column", "day")

    load("007,1,2022-06-01\n007,2,2022-06-02\n007,4,2022-06-03\n")
    printed = leadhive("run", "user_tags", "--day", june(2), "--to", june(3)).stdout
    assert [json.loads(line)["day"] for line in printed.splitlines()] == ["2022-06-02", "2022-06-03"]
    load("007,100,2022-06-01\n")
    leadhive("repair", "visits", june(1))
    assert team.values("user_tags_base", None, "*") == [("007", 6, "2022-06-03"), ("007", 102, "2022-06-02")]
