"""A scorer's chances for the leads that are open, against what then happens to them."""

import json
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from leadhive import load_scorer
from leadhive.features.examples import leads_of
from leadhive.lifecycle.backtest import backtest
from leadhive.lifecycle.building import train_version
from leadhive.lifecycle.registry import Registry
from leadhive.lifecycle.training_data import training_data
from leadhive.saved.folder import read_folder
from leadhive.saved.statement import whole_statement
from leadhive.scoring import prediction, steps
from leadhive.training.replay import MODEL, NEWEST
from tests.support import needs
from tests.support.command import leadhive
from tests.support.pipeline import Pipeline, as_table, day, settings
from tests.support.scoring import scored


def assert_comes_true(graded, model, truth):
    is_open = graded["split"] == "open"
    assert set(graded.index[is_open]) == set(truth.index)
    chances = graded["probability"][truth.index]
    real = roc_auc_score(truth["is_won"], chances)
    assert real > roc_auc_score(truth["is_won"], -truth["age"])
    assert model.evaluation.auc == pytest.approx(real, abs=0.05)
    assert chances.sum() == pytest.approx(truth["is_won"].sum(), rel=0.25)
    assert model.learning.from_open_leads and not model.cautions


@pytest.mark.hive_is_full
def test_rows_that_change_after_a_win_do_not_fool_the_default_yaml(team, given):
    pipeline = Pipeline()
    team.configure(**settings(given("leads", as_table(pipeline.daily([*range(0, 97, 8), 95])), "p_date")))
    graded, model = scored(team, day(96))
    assert_comes_true(graded, model, pipeline.open_on(96))

    # Few reach 60%, so the shares are of the open leads.
    is_open = graded["split"] == "open"
    assert (graded["grade"][is_open] <= "B").mean() == pytest.approx(0.2, abs=0.02)
    assert graded["trend"][~is_open].isna().all()
    assert "lead_age" in {each["feature"] for text in graded["reasons"].dropna() for each in json.loads(text)}
    before, now = (pipeline.on(number).set_index("lead_id")["calls"] for number in (95, 96))
    only_older = graded.index[is_open].intersection(before.index[before == now[before.index]])
    assert set(graded["trend"][only_older]) == {"steady"}


@pytest.mark.full
@pytest.mark.parametrize("case", ["mild leak", "never closed", "changes", "zeros", "within", "event", "first days"])
def test_chances_come_true(team, given, case):
    pipeline = Pipeline(
        8000,
        seed=1,
        after_win=0.05 if case == "mild leak" else 0.4,
        given_up=0.03 * (case in ("mild leak", "changes", "within")),
    )
    rows, truth, source, scorer = pipeline.daily(range(0, 97, 6)), pipeline.open_on(96), {}, {}
    if case == "changes":
        rows, source = pipeline.changes(), {"holds": "changes"}
    elif case == "zeros":
        rows = rows.fillna({"converted": 0})
    elif case == "within":
        truth, scorer = pipeline.open_on(96, 24), {"label": {"of": "converted", "within": 24}}
    elif case == "event":
        truth, scorer, source = (
            pipeline.open_on(96, 30),
            {"label": {"event": "deals", "within": 30}},
            {"created": "created_on"},
        )
    elif case == "first days":
        left = pd.concat(pipeline.open_on(96, 30 - age).query(f"age == {age}") for age in range(30))
        truth, scorer = left, {"label": {"event": "deals", "within": 30, "from": "created_on"}}
    config = settings(
        given("leads", as_table(rows), None if case == "changes" else "p_date"),
        source,
        trend=None,
        reasons=[],
        **scorer,
    )
    deals = {"table": given("deals", as_table(pipeline.deals())), "id": "lead_id", "day": "closed_on"}
    config["sources"]["deals"] = deals | {"holds": "events", "allow_missing_days": True}
    team.configure(**config)
    assert_comes_true(*scored(team, day(96)), truth)


@pytest.mark.full
def test_no_row_after_the_day_or_after_a_win_changes_the_model(team, given):
    pipeline, files = Pipeline(1500), []
    rows = pipeline.daily(range(0, 97, 8))
    is_later = (rows["p_date"] > str(day(80))) | (rows["converted"].fillna(0) == 1)
    changed = rows.assign(calls=rows["calls"].mask(is_later, 99), channel=rows["channel"].mask(is_later, "other"))
    changed["converted"] = changed["converted"].mask(changed["p_date"] > str(day(80)), 1)
    for name, table in {"as_it_was": rows, "changed": changed}.items():
        team.configure(**settings(given(name, as_table(table), "p_date")))
        run = team.on(day(80))
        version = train_version(run, training_data(leads_of(run, "scoring"), day(80)), "v", "calendar")
        files.append((version.file, version.metadata.model_dump(exclude={"created_at"})))
    assert files[0] == files[1]


@pytest.mark.full
def test_a_model_of_closed_leads_cannot_win_on_its_own_auc(team, given):
    pipeline = Pipeline()
    table = given("leads", as_table(pipeline.daily([88])), "p_date")
    team.configure(**settings(table, on_leak="warn"))
    registry = Registry(team.on(day(96)), "scoring")
    old = registry.metadata(steps.train(team.on(day(88)), "scoring")["model_version"])
    assert "Learned from closed leads as they stand, since the source has no earlier day" in old.learning.note
    given("leads", as_table(pipeline.daily(range(0, 97, 8))), "p_date")
    new = registry.metadata(steps.train(team.on(day(96)), "scoring")["model_version"])
    assert new.learning.from_open_leads
    assert old.evaluation.auc > new.evaluation.auc + 0.1


@pytest.mark.template(
    "models/aged.sql",
    "models/best_moved.sql",
    "models/moved_leads.sql",
    "models/published_outcomes.sql",
    "models/of_day.sql",
)
def test_a_moved_lead_says_why_and_published_scores_are_compared_as_a_backtest_does(team, given):
    pipeline = Pipeline(1200, today=40, after_win=0)
    rows, truth = pipeline.daily([0, 11, 22, 33, 40]), pipeline.open_on(33, 7)
    promoted = (
        (rows["p_date"] == str(day(40))) & (rows["channel"] == "web") & rows["converted"].isna() & (rows.index % 4 == 0)
    )
    rows.loc[promoted, "channel"] = "referral"
    scorer = {"retrain_every": 33, "trend": {"days": 7, "step": 0.02}, "reasons": [], "algorithm": "logistic"}
    scorer["features"] = {"channel": "category"}
    team.configure(**settings(given("leads", as_table(rows), "p_date"), {"created": "created_on"}, **scorer))
    registry = Registry(team.on(day(40)), "scoring")
    replayed = backtest(team.on(day(40)), "scoring", day(33), day(33), None, "size")
    assert (team.published("scoring_grade"), registry.listed()) == ([], {})
    (earlier, _), (graded, _) = scored(team, day(33)), scored(team, day(40))

    moved = graded[graded["trend"].isin(["rising", "falling"])]
    assert set(moved.index) <= set(rows["lead_id"][promoted]) and len(moved) > 5
    assert moved["changes"].str.fullmatch(r"Was [A-F] at \d+\.\d%\. Channel: web to referral\.").all()
    assert graded["changes"].count() == len(moved)
    for found in (replayed, registry.replay("published").read()):
        assert (found.days[0].leads, found.wins) == (len(truth), truth["is_won"].sum())
        assert found.days[0].predicted == pytest.approx(earlier["probability"][truth.index].sum())
        assert found.held[NEWEST][-1].wins == pytest.approx(wins_among_first(-truth["age"], truth["is_won"], 0.2))
    sizes = pipeline.leads.set_index("lead_id")["size"][truth.index]
    assert replayed.held["By size"][0].wins == pytest.approx(wins_among_first(sizes, truth["is_won"], 0.05))


def wins_among_first(order, is_won, share):
    """Those who tie for the last places share them."""
    groups = is_won.groupby(order).agg(["size", "sum"])[::-1].cumsum()
    return np.interp(share * len(order), [0, *groups["size"]], [0, *groups["sum"]])


@pytest.mark.full
def test_every_backend_and_the_saved_scorer_give_the_same_grades(team, given):
    pipeline, found = Pipeline(1500), []
    table, today = given("leads", as_table(pipeline.daily(range(0, 97, 16))), "p_date"), pipeline.on(96)
    for backend in ("sql", "udf", "transform"):
        team.configure(
            **settings(table, {"created": "created_on"}, scoring=backend, trend=None, params={"n_estimators": 20})
        )
        graded, model = scored(team, day(96))
        found.append(graded)
    folder = Registry(team.on(day(96)), "scoring").folder(model.name).path
    query = whole_statement(
        *read_folder(folder), given("today", as_table(today)), "lead_id", day(96), with_reasons=False
    )
    found.append(
        pd.DataFrame(team.warehouse.fetch(query)).set_index("id").rename(columns={"prediction": "probability"})
    )
    found.append(load_scorer(folder).predict(today.set_index("lead_id"), day(96)))
    assert "lead_age" in model.recipe.features
    for other in found[1:]:
        assert list(other["probability"][found[0].index]) == pytest.approx(list(found[0]["probability"]), abs=1e-6)
        assert (other["grade"][found[0].index] == found[0]["grade"]).mean() > 0.995


@pytest.mark.full
def test_deals_with_a_closing_date_are_learned_without_their_value_and_a_backtest_equals_pandas(team, given, tmp_path):
    deals = pd.read_csv(needs.dataset("crm_sales/sales_pipeline.csv"))
    days = {name: pd.to_datetime(deals[name], format="%d-%m-%y") for name in ("engage_date", "close_date")}
    table = given("deals", as_table(deals.assign(**{name: column.dt.date for name, column in days.items()})))
    label = {"of": "deal_stage", "won": ["Won"], "lost": ["Lost"], "closed": "close_date", "within": 30}
    features = {"sales_agent": "category", "product": "category", "close_value": "number", "close_quarter": "category"}
    source = {"holds": "static", "day": None, "id": "opportunity_id", "created": "engage_date"}
    team.configure(**settings(table, source, label=label, features=features, reasons=[]) | {"start_date": "2017-01-01"})
    graded, model = scored(team, date(2017, 12, 31))
    assert (graded["split"] == "open").sum() == 2089
    assert {"close_value", "close_quarter"} == set(model.likely_leaks) and "close_value" not in model.recipe.features
    assert f"With them the AUC would be {model.auc_with_leaks:.3f}" in model.cautions["leaks"]

    first = date(2017, 9, 1)
    done = leadhive(
        "backtest", "scoring", "--from", first, "--to", "2017-10-01", "--every", 30, "--out", tmp_path / "b.html"
    )
    found, newest = Registry(team.on(first), "scoring").replay("backtest").read(), 0
    for replayed, on in zip(found.days, pd.to_datetime([first, first + timedelta(30)]), strict=True):
        is_open = ~(days["engage_date"] > on) & ~(days["close_date"] <= on)
        is_won = ((deals["deal_stage"] == "Won") & (days["close_date"] <= on + timedelta(30)))[is_open]
        assert (replayed.leads, replayed.wins) == (is_open.sum(), is_won.sum())
        newest += wins_among_first(days["engage_date"][is_open].fillna(pd.Timestamp(0)), is_won, 0.1)
    assert found.held[NEWEST][1].wins == pytest.approx(newest)
    # With close_value, the best tenth would be nearly all wins.
    assert found.held[MODEL][1].wins < 0.6 * 0.1 * sum(each.leads for each in found.days)
    assert found.verdict in done.stdout and "<svg" in (tmp_path / "b.html").read_text()


@pytest.mark.full
@pytest.mark.spark_only
def test_grades_by_shares_get_the_same_reasons_however_many_leads_the_udf_has_explained(team, given, monkeypatch):
    table = given("leads", as_table(Pipeline(1500).daily(range(0, 97, 16))), "p_date")
    shares = {"top": {"A": 0.05, "B": 0.2, "C": 0.4, "D": 0.6}}
    team.configure(**settings(table, {"created": "created_on"}, scoring="udf", grades=shares, trend=None))
    found = []
    for spare in (1, 0.2, -0.15):
        monkeypatch.setattr(prediction, "_SPARE_SHARE", spare)
        found.append((team.run("scoring", day(96))["predict"]["explained_from"], team.rows("scoring_grade", day(96))))
    lowest_b = min(row["probability"] for row in found[0][1] if row["grade"] == "B")
    assert 0 == found[0][0] < found[1][0] < lowest_b < found[2][0]
    assert found[0][1] == found[1][1] == found[2][1]
