"""The manual's example from a purchase log, judged by the 90 days that followed."""

import json
import shlex

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.support import manual, needs
from tests.support.command import leadhive

pytestmark = [pytest.mark.slow, pytest.mark.full]

DAY = "1997-12-31"


def test_a_purchase_log_gives_segments_churn_and_value(team, tmp_path, monkeypatch):
    database, file = team.warehouse.database, needs.dataset("cdnow/purchases.csv")
    team.configure()
    settings = manual.example("behaviour.md", "worth_saving:").replace("shop.orders", f"{database}.orders")
    (team.folder / "leadhive.yml").write_text(f"database: {database}\n{settings}")
    for line in manual.example("behaviour.md", "leadhive load").splitlines()[1:]:
        leadhive(*shlex.split(line.replace("shop.", f"{database}.").replace("purchases.csv", str(file)))[1:])
    leadhive("check")

    orders = pd.read_csv(file, dtype={"customer_id": str})
    days = (pd.to_datetime(orders["date"].astype(str)) - pd.Timestamp(DAY)).dt.days
    later = orders[days.between(1, 90)].groupby("customer_id")["dollars"].sum()
    repeat, churn, spend, profiles, listed = (
        pd.DataFrame(team.rows(name, DAY))
        for name in ("repeat_grade", "churn_grade", "spend_value", "user_profile", "audience_worth_saving")
    )
    assert len(repeat) == len(spend) == 2357
    areas = [
        roc_auc_score(repeat["id"].isin(later.index), repeat["probability"]),
        roc_auc_score(~churn["id"].isin(later.index), churn["probability"]),
    ]
    share = later.reindex(spend.nlargest(len(spend) // 10, "value")["id"]).sum() / later.sum()
    print(f"repeat {areas[0]:.4f}, churn {areas[1]:.4f}, top tenth {share:.3f}")
    assert areas[0] >= 0.80
    assert share >= 0.55
    assert areas[1] > 0.7
    assert set(churn["id"]) == set(orders[days.between(-89, 0)]["customer_id"])
    assert list(profiles["expected_spend"]) == list(spend["value"])
    assert set(profiles["segment"]) == {"champion", "at risk", "other"}
    at_stake = churn.merge(profiles, left_on="id", right_on="user_id").eval("worth = probability * spent_365d")
    best = at_stake.nlargest(50, "worth")
    assert (list(listed["id"]), list(listed["spend"])) == (list(best["id"]), list(best["expected_spend"]))
    assert all("orders" in reason["feature"] for text in repeat["reasons"].dropna() for reason in json.loads(text))
