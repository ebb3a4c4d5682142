"""A day that has more leads than are stored aside, and the backends that score it."""

from dataclasses import replace
from hashlib import md5

import numpy as np
import pandas as pd
import pytest

from leadhive.errors import LeadhiveError
from leadhive.features.examples import leads_of
from leadhive.scoring import explaining, featurizing, steps, verification
from leadhive.warehouse.run import connect
from leadhive.warehouse.tables import drop_partitions, may_be_view
from tests.support import needs
from tests.support.leads import by_day, config, leads
from tests.support.team import june
from tests.support.texts import AWKWARD

TO_GRADES = (steps.featurize, steps.train, steps.predict, steps.verify, steps.grade)


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(featurizing, "SAMPLED_LEADS", 300)
    monkeypatch.setattr(featurizing, "_GLANCED_LEADS", 250)
    monkeypatch.setattr(verification, "VERIFIED_ROWS", 100)


def run(team, tasks, results=None):
    """Each in a session of its own, as in a DAG."""
    results = results or {}
    for task in tasks:
        with connect(team.project) as session:
            results[task.__name__] = task(
                replace(team.on(june(1)), warehouse=session, result_of=results.get), "scoring"
            )
    return results


@pytest.mark.slow
@pytest.mark.template("models/predicted.sql", "models/grade.sql")
@pytest.mark.hive_is_full
def test_auto_gives_the_same_rows_with_the_udf_and_where_the_server_refuses_it(team, given, tmp_path, caplog):
    needs.program("javac")
    table, found = given("leads", by_day({june(1): leads(channels=AWKWARD)}), "p_date"), {}
    settings = config(table, scoring="auto", reasons=["A", "C"])
    artifacts = {"url": str(tmp_path / "artifacts")}
    for on_server in ("artifacts", "elsewhere"):
        team.configure(**settings, artifacts=artifacts | {"on_server": (tmp_path / on_server).as_uri()})
        results = run(team, TO_GRADES)
        found[results["predict"]["backend"]] = team.rows("scoring_grade", june(1))
    assert found["udf"] == found["sql"]
    assert any("The UDF failed" in message and "elsewhere" in message for message in caplog.messages)
    assert "scored in plain SQL" in caplog.text
    graded = pd.DataFrame(found["udf"])
    assert (len(graded), set(graded["grade"][graded["reasons"].notna()])) == (600, {"A", "C"})
    assert graded["reasons"][graded["grade"].isin(["A", "C"])].notna().all()
    assert len(team.rows("scoring_featured", june(1))) < 2 * 350


@pytest.mark.full
@pytest.mark.parametrize(
    "grades", [{"A": 0.8, "B": 0.6, "C": 0.4, "D": 0.2}, {"top": {"A": 0.1, "B": 0.3, "C": 0.5, "D": 0.7}}]
)
def test_every_way_to_the_reasons_gives_the_same_rows(team, given, monkeypatch, tmp_path, caplog, grades):
    table, found = given("leads", by_day({june(1): leads(3000, channels=AWKWARD)}), "p_date"), []
    unseen = {"url": str(tmp_path / "staging"), "on_server": (tmp_path / "elsewhere").as_uri()}
    for backend, staging, in_task in [
        ("udf", None, 0),
        ("sql", None, 10**6),
        ("sql", unseen, 10**6),
        ("sql", None, 10),
    ]:
        monkeypatch.setattr(explaining, "VALUES_IN_TASK", in_task)
        team.configure(**config(table, scoring=backend, reasons=list("ABC"), grades=grades), staging=staging)
        run(team, TO_GRADES)
        found.append(team.rows("scoring_grade", june(1)))
    assert found[1:] == found[:-1]
    assert sum(row["reasons"] is not None for row in found[0]) > 1000


@pytest.mark.full
def test_grades_that_get_reasons_after_the_prediction_get_them_too(team, given):
    table = given("leads", by_day({june(1): leads()}), "p_date")
    team.configure(**config(table, scoring="udf", reasons=["A"]))
    results = run(team, TO_GRADES[:-1])
    team.configure(**config(table, scoring="udf", reasons=["F"]))
    run(team, [steps.grade], results)
    assert set(team.values("scoring_grade", june(1), "grade = 'F' AS is_f, reasons IS NOT NULL AS has")) == {
        (True, True),
        (False, False),
    }


@pytest.mark.full
@pytest.mark.spark_only
@pytest.mark.template("warehouse/create_view.sql")
def test_transform_agrees_with_the_native_model_when_its_inputs_are_a_view(team, given):
    team.configure(**config(given("leads", by_day({june(1): leads(channels=AWKWARD)}), "p_date"), scoring="transform"))
    assert run(team, TO_GRADES[:-1])["verify"]["largest_difference"] < 1e-6


@pytest.mark.slow
@pytest.mark.hive_is_full
@pytest.mark.full
def test_a_source_that_changes_under_a_run_or_lost_predictions_leave_the_published_day(team, given, monkeypatch):
    def read_from(name, frame):
        team.configure(**config(given(name, by_day({june(1): frame}), "p_date"), reasons=["A"], scoring="sql"))

    read_from("leads", leads())
    results = run(team, TO_GRADES)
    before, last = team.rows("scoring_grade"), results["predict"]
    # Outside every sample, which go by the MD5 of the id.
    best = max((row["id"] for row in before if row["grade"] == "A"), key=lambda id_: md5(id_.encode()).hexdigest())
    one_changed = leads().assign(visits=lambda rows: rows["visits"].mask(rows["lead_id"] == best, 9))
    read_from("reloaded", one_changed)
    for in_task in (10**6, 10):
        monkeypatch.setattr(explaining, "VALUES_IN_TASK", in_task)
        with pytest.raises(LeadhiveError, match=f"such as '{best}' have changed since they were scored"):
            run(team, [steps.grade], results)
    read_from("as_it_was", leads())
    drop_partitions(team.warehouse, last["table"], [last["partition"]])
    with pytest.raises(LeadhiveError, match="0 of 600 leads got a result"):
        run(team, [steps.grade], results)
    for name, frame in [("changed", one_changed), ("twice", leads().replace({"lead_id": {"00001": "00002"}}))]:
        read_from(name, frame)
        with pytest.raises(LeadhiveError, match="600 leads that were scored are not the 600 that were featurized"):
            run(team, [steps.predict, steps.verify], results)
    assert (team.rows("scoring_grade"), team.published("scoring_grade")) == (before, [june(1)])


@pytest.mark.template("models/filled.sql", "warehouse/show_views.sql")
def test_sparse_features_are_counted_in_all_leads_and_only_plain_sources_are_read_again(team, given):
    frame = leads().assign(visits=lambda rows: rows["visits"].where(rows.index % 50 == 0))
    table = given("leads", by_day({june(1): frame}), "p_date")
    team.configure(**config(table))
    found = steps.featurize(team.on(june(1)), "scoring")
    assert (found["is_sample"], found["filled"]) == (True, {"visits": frame["visits"].count()})
    team.warehouse.execute(f"CREATE VIEW {table}_view AS SELECT * FROM {table} WHERE p_date > ''")
    for settings in (config(f"{table}_view"), config(table, score_where="visits > (SELECT 0)")):
        team.configure(**settings)
        assert not leads_of(team.on(june(1)), "scoring").are_plain
    team.warehouse.execute(f"USE {team.warehouse.database}")
    assert [may_be_view(team.warehouse, name) for name in ("leads", "Leads_View")] == [False, True]


@pytest.mark.full
def test_plain_sql_scores_many_features_beside_an_earlier_day(team, given):
    noise = {f"noise_{place}": np.random.default_rng(place).normal(size=600) for place in range(40)}
    table = given("leads", by_day({june(day): leads().assign(**noise) for day in (1, 2)}), "p_date")
    features = dict.fromkeys(["visits", *noise], "number")
    settings = config(table, {"created": "p_date"}, features=features, scoring="sql", params={"n_estimators": 30})
    team.configure(**settings, task_timeout="2m")
    team.run("scoring", june(2))
    assert team.values("scoring_grade", june(2), "DISTINCT trend") == [("steady",)]
