"""What a person sees in the browser after a delivery or a training has gone wrong, and when a list works."""

import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from leadhive.audiences import steps
from leadhive.errors import LeadhiveError
from tests.delivery.calls import HTTP, declare
from tests.support import receivers
from tests.support.browser import cells, go
from tests.support.crms import Synced
from tests.support.leads import by_day, config, leads, with_wrong_training_labels
from tests.support.sales import TODAY, YESTERDAY, is_held_back, leads_on

pytestmark = [pytest.mark.slow, pytest.mark.full]


def test_failed_held_and_partly_refused_deliveries_are_told_apart(site, sales, team, monkeypatch):
    calls = {"of": "scoring", "only_open": True, "top": 50}
    sales.declare(grown=calls | {"top": 5})
    steps.summarize(sales.build(YESTERDAY))
    refused = [row["id"] for row in declare(sales)[3:5]]
    sales.declare(
        grown=calls | {"to": [{"file": "csv"}]},
        lost=calls | {"to": [{"http": "absent"}]},
        picky=calls | {"to": [HTTP | {"sync": True}]},
    )
    with receivers.serving(Synced()) as crm, pytest.raises(LeadhiveError):
        crm.bad = refused
        monkeypatch.setenv("AIRFLOW_CONN_CRM", crm.connection)
        team.run("audiences", TODAY)
    assert len(crm.records) == 48

    with site.showing(team), site.browser() as tab:
        site.open(tab, "status")
        assert [(row[0], *row[2:]) for row in cells(tab.locator("#delivered"))] == [
            ("grown", "held", "0"),
            ("lost", "failed", "0"),
            ("picky", "refused", "48"),
        ]
        for text in ("list_size", "has no connection absent", "refused"):
            expect(tab.locator("div.warning.problem", has_text=text)).to_have_count(1)
        go(tab, "picky")
        shown = {name: cells(tab.locator(f"#{name} .deliveries"))[0] for name in ("grown", "lost", "picky")}
        assert [row[2:5] for row in shown.values()] == [
            ["held", "0", "0"],
            ["failed", "0", "0"],
            ["refused", "48", "2"],
        ]
        assert "has 50 members, and had 5" in shown["grown"][5]
        tab.get_by_text("The refused rows").click()
        expect(tab.locator(".refused li strong")).to_have_text(sorted(refused))
        expect(tab.locator(".refused li").first).to_contain_text(json.dumps({"message": "One row is invalid"}))


def test_an_effect_is_shown_with_its_groups_and_its_interval(site, unpublished, team):
    sales, before, after = unpublished, leads_on(YESTERDAY, 3000), leads_on(TODAY, 3000)
    is_open, is_held = before["split"] == "open", is_held_back(before["id"], "calls", 0.3)
    won = pd.Series(np.random.default_rng(5).random(3000) < 0.1 + 0.2 * ~is_held)
    sales.publish(pd.concat([before, after.assign(won=won.astype("Int64"), split="train")]))
    sales.declare(calls={"of": "scoring", "only_open": True, "control": 0.3})
    for day in (YESTERDAY, TODAY):
        steps.summarize(sales.build(day))
    listed, held = (won[is_open & (is_held == side)] for side in (False, True))

    with site.showing(team), site.browser() as tab:
        site.open(tab, "audiences")
        assert [row[1:] for row in cells(tab.locator("#calls .effect"))] == [
            [f"{len(group):,}", f"{group.sum():,}", f"{group.mean():.1%}"] for group in (listed, held)
        ]
        expect(tab.locator("#calls strong.for")).to_have_text(f"{(listed.mean() - held.mean()) * 100:+.1f} points")
        expect(tab.locator("#calls")).not_to_contain_text("chance may explain it")


def test_a_rejected_retrain_is_on_the_first_page_and_under_models(site, team, given):
    days = {YESTERDAY: leads(1500), TODAY: with_wrong_training_labels(leads(1500))}
    settings = config(given("leads", by_day(days), "p_date"), retrain_every=1, trend=None)
    team.configure(**settings, start_date=str(YESTERDAY))
    (champion,) = {team.run("scoring", day)["train"]["model_version"] for day in days}

    with site.showing(team), site.browser() as tab:
        site.open(tab, "status")
        expect(tab.locator("#verdict")).to_contain_text(f"{TODAY} is done, with")
        expect(tab.locator("div.warning", has_text="was not promoted")).to_contain_text(
            "beyond the promotion_tolerance"
        )
        go(tab, "Models")
        new, old = cells(tab.locator("#versions"))
    assert (old[0].split(), "in use" in new[0]) == ([champion, "in", "use"], False)
    assert new[-1].startswith(f"Rejected on {TODAY}.")
