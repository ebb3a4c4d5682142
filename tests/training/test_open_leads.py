"""The chances of leads that were not followed to their end, and the comparison of a backtest."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from leadhive.config.event_features import EventFeature
from leadhive.saved.figures import Evaluation
from leadhive.training import screening
from leadhive.training.algorithms import Restraints, train
from leadhive.training.open_leads import RESTRAINTS, Question, clocks, with_chances
from leadhive.training.replay import MODEL, NEWEST, RANDOM, compared
from leadhive.training.sample import CHANCE, DAYS_AGO, ENDED, FOLLOWED, Sample


@pytest.mark.parametrize("within", [30, None])
def test_a_young_lead_gets_the_chance_that_its_daily_rates_give(within):
    chance, count, days_ago = np.random.default_rng(0), 30_000, [0, 2, 4, 6, 8, 10]
    is_hot, followed = chance.random(count) < 0.3, chance.choice(days_ago, count)
    won_rate, lost_rate = np.where(is_hot, 0.03, 0.005), 0.04
    won, lost = (np.ceil(chance.exponential(1 / rate, count)) for rate in (won_rate, np.full(count, lost_rate)))
    ends = np.minimum(won, lost)
    ended = np.where(ends <= followed, won <= lost, np.nan)
    columns = {
        DAYS_AGO: followed,
        FOLLOWED: np.minimum(ends, followed),
        ENDED: ended,
        "label": (ended == 1).astype(int),
    }
    rows = pd.DataFrame(
        {"id": list(map(str, range(count))), "is_hot": is_hot * 1.0, "age": chance.integers(0, 400, count), **columns}
    )
    question = Question("age", within, False, days_ago, is_exact=True)
    found = with_chances(Sample(rows, np.ones(count), np.zeros(count, bool)), {"is_hot": "number"}, question).rows[
        CHANCE
    ]
    total = won_rate + lost_rate
    expected = won_rate / total * (1 - np.exp(-total * (within or np.inf)))
    for group in (is_hot & (rows["age"] < 200), ~is_hot & (rows["age"] < 200)):
        assert found[group].mean() == pytest.approx(expected[group].mean(), rel=0.15)
        assert rows["label"][group].mean() < 0.4 * expected[group].mean()
    assert set(found[ended == 1]) == {1} and set(found[ended == 0]) == {0}


def test_a_column_that_counts_the_days_is_found():
    rows = pd.DataFrame(
        {"id": list("aaabb"), DAYS_AGO: [14, 7, 0, 7, 0], "days": [1, 8, 15, 3, 10], "calls": [0, 7, 7, 1, 2]}
    )
    assert clocks(Sample(rows, np.ones(5), np.zeros(5, bool)), {"days": "number", "calls": "number"}) == ["days"]


def open_leads(skill):
    chance = np.random.default_rng(1)
    rows = pd.DataFrame({"id": list(map(str, range(4000))), "day": ["2022-06-01", "2022-06-08"] * 2000, "weight": 1.0})
    rows["age"], interest = chance.permutation(4000) / 20, chance.normal(size=4000)
    rows["won"] = (chance.random(4000) < 0.2 * np.exp(interest - rows["age"] / 60)).astype(int)
    rows["score"] = 0.2 * np.exp(skill * (interest - rows["age"] / 60) + (1 - skill) * chance.normal(size=4000))
    return rows.assign(grade=np.where(rows["score"] > 0.2, "A", "F"))


@pytest.mark.parametrize(
    ("skill", "verdict"), [(1, "beats calling newest first"), (0, "loses to calling newest first")]
)
def test_a_replay_counts_the_wins_among_those_called_first(skill, verdict):
    rows = open_leads(skill)
    found = compared(rows, date(2022, 7, 30), 30)
    for name, order in {MODEL: "score", NEWEST: "newness"}.items():
        ranked = rows.assign(newness=-rows["age"]).sort_values(order, ascending=False).groupby("day")
        assert [held.wins for held in found.held[name]] == pytest.approx(
            [ranked.head(calls)["won"].sum() for calls in (100, 200, 400)]
        )
        assert all(held.low < held.share < held.high for held in found.held[name])
    assert [held.share for held in found.held[RANDOM]] == pytest.approx([0.05, 0.1, 0.2])
    assert [(each.name, each.wins) for each in found.by_grade] == list(rows.groupby("grade")["won"].sum().items())
    assert sum(each.predicted for each in found.by_age) == pytest.approx(rows["score"].sum())
    assert verdict in found.verdict and not found.notes


def test_a_replay_without_wins_says_so():
    assert compared(open_leads(1).assign(won=0), date(2022, 6, 9), 30).verdict.startswith("No lead has been won")


def test_a_model_says_when_it_is_far_off_or_no_better_than_newest_first():
    assert not Evaluation(auc=0.8, auc_newest_first=0.7, predicted_rate=0.04, real_rate=0.1, wins=4).cautions
    poor = Evaluation(auc=0.6, auc_newest_first=0.7, predicted_rate=0.04, real_rate=0.1, wins=90)
    newest, far_off = poor.cautions.values()
    assert "does not beat calling the newest" in newest
    assert "predicted 4.0% for held-out leads, and 10.0% were won" in far_off and "`since`" in far_off


@pytest.mark.parametrize("count", [700, 5000])
def test_a_telling_feature_of_events_is_kept_and_learned_however_few_the_wins_are(count):
    chance = np.random.default_rng(0)
    won = chance.random(count) < 0.05
    features = {"visits": chance.poisson(np.where(won, 8, 2)) * 1.0, "size": chance.normal(size=count)}
    rows = pd.DataFrame({"id": list(map(str, range(count))), "label": won * 1, CHANCE: won * 1.0, **features})
    sample, types = Sample(rows, np.ones(count), np.zeros(count, bool)), dict.fromkeys(features, "number")
    derived = {"visits": EventFeature(family="looks", aggregate="total")}
    own = screening.settings_for(sample, derived)
    restraints = Restraints(own.directions, {**RESTRAINTS.params, **own.params})
    assert screening.unhelpful(sample, types, derived, restraints) == []
    fitted = train(sample, types, "xgboost", {}, restraints)
    assert roc_auc_score(won, fitted.scores(rows)) > roc_auc_score(won, rows["visits"]) - 0.02
