"""What a day publishes with every cache, against the same day with none."""

import numpy as np
import pandas as pd
import pytest

from leadhive.aggregates import cache, for_features
from leadhive.audiences import entered
from leadhive.features import events
from leadhive.warehouse.run import connect
from leadhive.warehouse.tables import own_tables
from tests.support.pipeline import Pipeline, as_table, day, settings

LAST = 76
CACHES = ("leadhive_partial_", "leadhive_entered", "leadhive_first_seen_", "leadhive_scratch_")
PUBLISHED = ("user_tags_base", "scoring_grade", "user_profile", "audience_calls", "audiences_summary")


def visits_of(pipeline, count=6000):
    """Leads that will be won visit more. A twentieth of the visits reach the table only on the last day."""
    chance, leads = np.random.default_rng(1), pipeline.leads
    eagerness = np.where(leads["won"] < 200, 4, 1)
    who = leads.iloc[chance.choice(len(leads), count, p=eagerness / eagerness.sum())]
    return pd.DataFrame(
        {
            "lead_id": who["lead_id"].to_numpy(),
            "seen": [str(day(each)) for each in who["born"] + chance.integers(0, 9, count)],
            "page": chance.choice(["blog", "docs", "pricing"], count),
            "minutes": chance.integers(1, 99, count) / 7,
            "is_late": chance.random(count) < 0.05,
        }
    )


@pytest.mark.full
def test_every_shortcut_publishes_the_rows_of_a_run_from_nothing(team, given, monkeypatch):
    monkeypatch.setattr(cache, "EVENTS_TO_ROLL", 1)
    monkeypatch.setattr(entered, "UNCACHED_DAYS", 1)
    pipeline = Pipeline(1500, today=LAST)
    visits, columns = visits_of(pipeline), ["lead_id", "seen", "page", "minutes"]
    table = given("visits", visits.loc[~visits["is_late"], columns].reset_index(drop=True))
    features = {"channel": "category", "calls": "number", "looks": {"from_events": "visits", "windows": [7, 30]}}
    leads = given("leads", as_table(pipeline.daily([14, 44, LAST - 2, LAST - 1, LAST])), "p_date")
    config = settings(leads, {"user": "lead_id"}, features=features, retrain_every=2, trend={"step": 0.01})
    config["sources"]["visits"] = {"table": table, "holds": "events", "id": "lead_id", "day": "seen"}
    config["sources"]["visits"]["allow_missing_days"] = True
    tag = {"kind": "statistic", "source": "visits"}
    tags = {
        "minutes": tag | {"aggregate": "sum", "of": "minutes", "window": 60},
        "gap": tag | {"aggregate": "mean_gap"},
        "pages": tag | {"aggregate": "top", "of": "page", "n": 2},
    }
    audiences = {"calls": {"of": "scoring", "top": 200, "control": 0.2, "columns": ["pages", "changes"]}}
    team.configure(**config | {"start_date": str(day(LAST - 2))}, population="visits", tags=tags, audiences=audiences)

    def run(number):
        return [team.run(dag_id, day(number)) for dag_id in ("user_tags", "scoring", "user_profile", "audiences")][1]

    def caches():
        with connect(team.project) as session:
            return [name for name in own_tables(session) if name.partition(".")[2].startswith(CACHES)]

    def published(number):
        return {name: team.rows(name, day(number)) for name in PUBLISHED}

    def without_shortcuts(number):
        with monkeypatch.context() as patch:
            patch.setattr(cache.Cache, "roll_up", lambda *_: None)
            patch.setattr(events, "can_be_cached", lambda *_: False)
            patch.setattr(entered, "UNCACHED_DAYS", 99)
            run(number)
        return published(number)

    first, found, find = run(LAST - 2), [], for_features.kept
    monkeypatch.setattr(for_features, "kept", lambda *asked: found.append(find(*asked)) or found[-1])
    run(LAST - 1)
    assert any(found), "The trends did not read the windows of the day before."
    assert published(LAST - 1) == without_shortcuts(LAST - 1)

    given("visits", visits[columns])
    assert run(LAST)["train"]["model_version"] != first["train"]["model_version"]
    with_shortcuts = published(LAST)
    assert any(row["changes"] and ": " in row["changes"] for row in with_shortcuts["scoring_grade"])
    assert all(any(f".{kind}" in name for name in caches()) for kind in CACHES)
    for name in caches():
        team.warehouse.drop(name)
    assert without_shortcuts(LAST) == with_shortcuts
