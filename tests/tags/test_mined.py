import numpy as np
import pandas as pd
import pytest

from tests.support.team import june


@pytest.mark.full
@pytest.mark.slow
def test_tags_are_mined_from_an_imported_sample_with_the_days_own_tags_as_features(team, given, tmp_path):
    ids = [f"u{number:03}" for number in range(300)]
    minutes = np.arange(300)
    # On the second day the order is reversed, so a run that read that day would get every user wrong.
    days = [
        pd.DataFrame({"id": ids, "minutes": values, "dt": str(june(day))})
        for day, values in ((1, minutes), (2, -minutes))
    ]
    online = {
        "table": given("online", pd.concat(days, ignore_index=True), "dt"),
        "holds": "events",
        "id": "id",
        "day": "dt",
    }
    interest = np.array(["cars", "food", "it's art"])[minutes // 100]
    pd.DataFrame({"user_id": ids, "value": minutes < 150})[::2].to_csv(tmp_path / "said_married.csv", index=False)
    pd.DataFrame({"user_id": ids, "value": interest})[::2].to_csv(tmp_path / "said_interest.csv", index=False)
    scorer = {"source": "population", "features": {"minutes": {"tag": "minutes", "known_in_advance": True}}}
    team.configure(
        uploads=str(tmp_path),
        sources={"online": online},
        population="online",
        tags={
            "minutes": {"kind": "statistic", "source": "online", "aggregate": "sum", "of": "minutes", "window": 1},
            "said_married": {"kind": "imported", "type": "boolean"},
            "said_interest": {"kind": "imported", "type": "text"},
            "married": {"kind": "mined", "scorer": "marriage", "threshold": 0.8},
            "interest": {"kind": "mined", "scorer": "interests"},
        },
        scorers={
            "marriage": scorer | {"label": {"tag": "said_married"}, "algorithm": "logistic"},
            "interests": scorer
            | {
                "label": {"tag": "said_interest", "classes": ["cars", "food", "it's art"]},
                "params": {"n_estimators": 20},
            },
        },
    )
    for tag in ("said_married", "said_interest"):
        team.run("import_tag", june(1), tag=tag, file=f"{tag}.csv")
    team.run("user_tags", june(2))
    for dag_id in ("user_tags", "marriage", "interests", "user_profile"):
        team.run(dag_id, june(1))
    profiles = pd.DataFrame(team.rows("user_profile", june(1)))
    assert list(profiles["married"]) == list(profiles["married_probability"] >= 0.8)
    assert profiles["married"][:130].all()
    assert not profiles["married"][160:].any()
    assert (profiles["interest"] == interest).mean() > 0.95
