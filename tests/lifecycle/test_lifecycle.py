from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgboost

from leadhive.errors import LeadhiveError
from leadhive.lifecycle.registry import Registry
from leadhive.scoring import steps
from tests.support.leads import by_day, config, leads, with_wrong_training_labels
from tests.support.team import june

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]


def scores(team, day):
    return team.values("scoring_grade", day, "id, probability, grade, model_version")


@pytest.mark.full
def test_a_worse_challenger_is_not_promoted_and_a_rollback_restores_the_old_scores(team, given):
    good = leads(1500)
    spoiled = with_wrong_training_labels(good)
    team.configure(
        **config(given("leads", by_day({june(1): good, june(2): spoiled}), "p_date"), retrain_every=1, trend=None)
    )
    champion = steps.train(team.on(june(1)), "scoring")["model_version"]
    assert team.run("scoring", june(2))["train"]["model_version"] == champion
    (decision,) = team.rows("scoring_decision")
    assert (decision["action"], decision["champion"]) == ("rejected", champion)
    assert decision["challenger_auc"] < 0.3 < 0.7 < decision["champion_auc"]
    before = scores(team, june(2))

    team.run("manage_model", june(2), action="promote", version=decision["challenger"])
    team.run("scoring", june(2))
    assert {row[3] for row in scores(team, june(2))} == {decision["challenger"]}
    assert scores(team, june(2))[0][1] != before[0][1]
    team.run("manage_model", june(2), action="rollback")
    team.run("scoring", june(2))
    assert scores(team, june(2)) == before
    with pytest.raises(LeadhiveError, match="has seen data up to 2022-06-02, so it cannot score 2022-06-01"):
        team.run("manage_model", june(1), action="promote", version=decision["challenger"])


@pytest.mark.full
def test_a_change_to_the_yaml_in_mid_week_challenges_the_model_in_use(team, given):
    table = given("leads", by_day({june(day): leads(600, day) for day in (1, 3, 5)}), "p_date")

    def in_use(day, **params):
        return steps.train(team.on(june(day), **params), "scoring")["model_version"]

    team.configure(**config(table, promotion_tolerance=0.4))
    first, retrained = in_use(1), in_use(3, retrain=True)
    assert retrained != first
    team.configure(**config(table, params={"n_estimators": 20, "max_depth": 2}, promotion_tolerance=0.4))
    changed = in_use(5)
    assert changed not in (first, retrained)
    assert (changed, retrained) in team.values("scoring_decision", None, "challenger, champion")
    team.run("manage_model", june(5), action="rollback")
    assert in_use(5) == retrained


@pytest.mark.full
def test_shifted_data_raises_drift_and_leads_get_a_trend_and_outcomes(team, given, caplog):
    first = leads(1000)
    moved = first.assign(visits=first["visits"] + 2, converted=first["converted"].fillna(1))
    team.configure(
        **config(
            given("leads", by_day({june(1): first, june(2): pd.concat([moved, leads(5, first_id=9000)])}), "p_date")
        )
    )
    assert max(team.run("scoring", june(1))["monitor"].values()) < 0.05
    assert not [message for message in caplog.messages if message.startswith("Drift")]
    team.run("scoring", june(2))
    drift = dict(team.values("scoring_drift", june(2), "feature, psi"))
    assert drift["channel"] < 0.05 < 1 < min(drift["visits"], drift["probability"])
    assert [message.split()[1] for message in caplog.messages if message.startswith("Drift")] == [
        "visits",
        "probability",
    ]

    before, after = (pd.DataFrame(team.rows("scoring_grade", june(day))).set_index("id") for day in (1, 2))
    change = after["probability"] - before["probability"]
    expected = np.select([change.isna(), change > 0.05, change < -0.05], ["new", "rising", "falling"], "steady")
    assert list(after["trend"]) == list(expected)
    assert {"new", "rising", "steady"} <= set(expected)
    were_open = before[before["split"] == "open"]["grade"].value_counts().sort_index()
    assert team.values("scoring_outcome", june(2), "grade, leads, won") == [(g, n, n) for g, n in were_open.items()]


@pytest.mark.full
def test_a_planted_future_outcome_changes_no_earlier_day(team, given):
    frame = leads(900).assign(created=[str(june(1 + number % 18)) for number in range(900)])
    won = frame[frame["converted"].fillna(0) == 1]
    orders = pd.DataFrame(
        {"lead": won["lead_id"], "dt": (pd.to_datetime(won["created"]) + pd.Timedelta(days=2)).dt.strftime("%F")}
    )
    label = {"event": "orders", "within": 5, "from": "created"}
    found = []
    planted = pd.DataFrame({"lead": frame["lead_id"], "dt": str(june(21))})
    for name, outcomes in (("before", orders), ("after", pd.concat([orders, planted], ignore_index=True))):
        settings = config(
            given("leads", frame), {"holds": "static", "day": None}, label=label, retrain_every=1, trend=None
        )
        source = {"table": given(name, outcomes.reset_index(drop=True)), "holds": "events", "id": "lead", "day": "dt"}
        team.configure(sources=settings["sources"] | {"orders": source}, scorers={name: settings["scorers"]["scoring"]})
        team.run(name, june(20), as_backfill=True)
        found.append(team.rows(f"{name}_grade", june(20), "id, probability, grade, label, split"))
    assert found[0] == found[1]
    graded = pd.DataFrame(found[0]).assign(created=frame["created"])
    old_enough = graded[graded["created"] <= str(june(15))]["split"]
    assert old_enough.value_counts(normalize=True).to_dict() == pytest.approx({"train": 0.8, "holdout": 0.2}, abs=0.04)
    # Of the leads whose five days are not over, only winners have a label. They must not count as held out.
    young = graded[graded["created"] > str(june(15))]
    assert set(young["split"]) == {"early", "open"}
    assert set(graded[graded["split"] == "early"]["id"]) == set(young["id"]) & set(won["lead_id"])


@pytest.mark.full
def test_an_imported_model_scores_as_it_did_where_it_was_trained(team, given, tmp_path):
    frame = leads()
    frame.loc[frame["channel"].isna(), "converted"] = 1
    team.configure(**config(given("leads", by_day({june(3): frame}), "p_date"), trend=None), uploads=str(tmp_path))
    columns = pd.get_dummies(frame[["visits", "channel"]].rename(columns=" {}".format), dummy_na=True).astype(float)
    known = frame["converted"].notna()
    theirs = xgboost.XGBClassifier(n_estimators=8, max_depth=3).fit(
        columns[known], frame["converted"][known].astype(int)
    )
    theirs.save_model(tmp_path / "theirs.ubj")
    imported = team.run("manage_model", june(3), action="import", file="theirs.ubj", trained_through="2022-06-02")
    version = imported["manage"]["model_version"]
    team.run("manage_model", june(3), action="promote", version=version)
    team.run("scoring", june(3))
    assert [row[1] for row in scores(team, june(3))] == pytest.approx(theirs.predict_proba(columns)[:, 1], abs=1e-5)
    assert team.values("scoring_grade", june(3), "DISTINCT split") == [("open",), ("train",)]
    assert list(Registry(team.on(june(3)), "scoring").listed()) == [version]

    theirs.get_booster().feature_names = ["channel_age", *columns.columns[1:]]
    theirs.save_model(tmp_path / "other.ubj")
    with pytest.raises(LeadhiveError, match="reads channel_age, which is no feature here"):
        team.run("manage_model", june(3), action="import", file="other.ubj", trained_through="2022-06-02")


@pytest.mark.full
def test_retention_keeps_other_tables_and_every_model_that_a_kept_day_used(team, given):
    table = given("leads", by_day({june(day): leads(300, day) for day in (1, 3, 5, 6)}), "p_date")
    settings = config(table, retrain_every=2, trend=None)
    team.configure(**settings)
    versions = [team.run("scoring", june(day), as_backfill=True)["train"]["model_version"] for day in (1, 6)]
    team.run("housekeeping", june(6))
    assert team.published("scoring_grade") == [june(1), june(6)]
    unused = steps.train(replace(team.on(june(3)), is_backfill=True), "scoring")["model_version"]
    team.configure(**settings, retention_days=1)
    team.run("housekeeping", june(6))
    assert team.values("scoring_grade", None, "DISTINCT p_date") == [("2022-06-06",)]
    assert team.published("scoring_grade") == [june(6)]
    registry = Registry(team.on(june(6)), "scoring")
    assert list(registry.listed()) == versions[1:]
    assert [registry.folder(name).exists() for name in (*versions, unused)] == [False, True, False]
    assert team.values("leads", None, "COUNT(*)") == [(1200,)]
