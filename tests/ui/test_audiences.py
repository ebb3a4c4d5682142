import os
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from leadhive.audiences.export import chosen_audience
from leadhive.config.loader import load_project
from tests.support.browser import cells, go
from tests.support.site import DAY, HOSTILE, loaded

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]


@pytest.mark.parametrize("tab", ["light", pytest.param("dark", marks=pytest.mark.full)], indirect=True)
def test_an_audience_is_built_without_json_and_downloaded(site, tab, request, tmp_path):
    frame, own = tab.frame_locator("iframe"), site.team.warehouse.own

    def look(name):
        expect(frame.locator("img")).to_have_count(0)
        if folder := os.environ.get("LEADHIVE_SCREENSHOTS"):
            tab.screenshot(path=Path(folder, f"{name}-{request.node.callspec.params['tab']}.png"))

    tab.set_viewport_size({"width": 1400, "height": 1300})
    expect(frame.locator("#capacity")).to_be_visible()
    go(frame, "Audiences")
    assert cells(frame.locator("#calls .deliveries")) == [[str(DAY), "csv", "sent", "30", "0", "Download"]]
    expect(frame.locator("#calls")).to_contain_text("Too early to tell")
    look("audiences")
    go(frame, "Build an audience of scoring")
    expect(frame.locator("#size")).to_have_text(f"600 of 600 leads on {DAY}")
    for name in ("A", "B", "reasons", "channel"):
        frame.get_by_role("checkbox", name=name, exact=True).check()
    for place, (field, op, value) in enumerate([("city", "is", HOSTILE), ("visits", "is above", "0.5")]):
        frame.get_by_label("Tag or column").nth(place).select_option(label=field)
        frame.get_by_label("Comparison").nth(place).select_option(label=op)
        frame.get_by_label("Value", exact=True).nth(place).fill(value)
        go(frame, "Add a condition")
    frame.get_by_role("button", name="Show the audience").click()
    expected = site.team.fetch(
        f"""SELECT grades.id, grades.probability, leads.channel FROM {own("scoring_grade")} AS grades
        JOIN {own("leads")} AS leads ON leads.lead_id = grades.id
        JOIN {own("users")} AS users ON users.id = leads.user_id
        WHERE grades.p_date = '{DAY}' AND leads.p_date = '{DAY}'
            AND leads.converted IS NULL AND grade < 'C' AND visits > 0.5 AND city LIKE '<img%'"""
    )
    expect(frame.locator("#size")).to_have_text(f"{len(expected)} of 600 leads on {DAY}")
    assert cells(frame.locator("#differences"))[0][:2] == [f"city is {HOSTILE}", "100.0%"]
    assert cells(frame.locator("#sample"))[0][4].startswith("For: Visits: ")
    look("audience")
    expect(frame.get_by_text("save this as a new file, my_audience.yml")).to_be_visible()
    (site.team.folder / "copied.yml").write_text(frame.locator("#yaml").inner_text())
    try:
        copied = load_project(site.team.folder).audiences["my_audience"]
    finally:
        (site.team.folder / "copied.yml").unlink()
    conditions = [
        {"scorer": "scoring", "grades": ["A", "B"]},
        {"tag": "city", "value": HOSTILE},
        {"column": "visits", "op": ">", "value": 0.5},
    ]
    assert copied.filter == chosen_audience(site.team.project, {"of": "scoring", "filter": conditions}).filter
    go(frame, "Copy YAML")
    expect(frame.get_by_text("Copied")).to_be_visible()

    frame.get_by_label("Value", exact=True).nth(1).fill("99")
    frame.get_by_role("button", name="Show the audience").click()
    expect(frame.locator("#size")).to_have_text(f"0 of 600 leads on {DAY}")
    tab.evaluate("history.back()")
    expect(frame.locator("#size")).to_have_text(f"{len(expected)} of 600 leads on {DAY}")
    expect(frame.get_by_label("Value", exact=True).nth(1)).to_have_value("0.5")
    expect(frame.locator("#result:not([inert]) #yaml")).to_contain_text("0.5")

    with tab.expect_download() as download:
        go(frame, "Download CSV")
    saved = pd.read_csv(download.value.path(), dtype={"id": str}, keep_default_na=False)
    best_first = sorted(expected, key=lambda row: (-row[1], row[0]))
    assert saved[["id", "probability", "channel"]].to_numpy().tolist() == [
        [id, p, channel or ""] for id, p, channel in best_first
    ]


def test_values_are_understood_as_typed_or_else_asked_about(site, tab):
    def ask(field, op, value):
        tab.get_by_label("Tag or column").first.select_option(label=field)
        tab.get_by_label("Comparison").first.select_option(label=op)
        tab.get_by_label("Value", exact=True).first.fill(value)
        tab.get_by_role("button", name="Show the audience").click()

    channels = site.team.values("leads", DAY, "channel")
    site.open(tab, "audience")
    tab.get_by_role("checkbox", name="Still open").uncheck()
    ask("channel", "is", "Search, CALL ")
    expect(tab.locator("#size")).to_contain_text(f"{channels.count(('search',)) + channels.count(('call',))} of 600")
    ask("channel", "is", "phone")
    expect(tab.locator("#size")).to_have_text(f"0 of 600 leads on {DAY}")
    expect(tab.get_by_text("“phone” must match exactly")).to_contain_text("call")
    assert '<option value="call">' in tab.content()
    for number in ("1,000", "1.000"):
        ask("visits", "is above", number)
        expect(tab.locator("p.warning")).to_contain_text(number)
        expect(tab.locator("#size")).to_have_count(0)


def test_only_those_who_may_export_reach_the_sources_columns(site):
    viewer = site.client("viewer")
    assert 'value="column:visits"' not in loaded(viewer, "audience").text
    for query in ({"column": "visits"}, {"rank_by": "source.visits"}, {"per": "channel"}):
        assert loaded(viewer, "audience.csv", **query).status_code == 403
    assert loaded(viewer, "audience.csv", field="column:visits", op=">", value="0").status_code == 422
    assert [
        site.client(user).get("export", params={"name": f"calls_{DAY}.csv"}).status_code for user in ("viewer", "admin")
    ] == [403, 200]
    refusal = loaded(site.client(), "audience", field="column:visits", op=">", value="many")
    assert "visits needs a number such as 1200 or 0.5" in refusal.text
