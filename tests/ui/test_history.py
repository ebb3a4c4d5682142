"""Pages over days on which the model, or a tag's common values, changed."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from leadhive.lifecycle.schema import ScorerTables
from leadhive.local.engine import Engine
from leadhive.tags.schema import TagTables
from leadhive.warehouse.publishing import publish_rows
from leadhive.warehouse.session import Warehouse
from leadhive.warehouse.tables import ensure
from tests.support.browser import go
from tests.support.leads import by_day, config, leads
from tests.support.site import DAY, loaded
from tests.support.team import Team

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]

BEFORE = DAY - timedelta(days=1)
STALLED = (
    "SELECT REFLECT('java.lang.Thread', 'sleep', LENGTH(id) * 60000L) AS id FROM (SELECT EXPLODE(ARRAY('a')) AS id) t"
)


@pytest.mark.full
def test_a_new_model_and_its_rollback_are_shown_as_they_are(site, team, given):
    table = given("leads", by_day({BEFORE: leads(), DAY: leads()}), "p_date")
    settings = config(table, retrain_every=1, promotion_tolerance=1) | {"start_date": str(BEFORE)}
    team.configure(**settings, artifacts=str(team.folder / "artifacts"))
    old, new = (team.run("scoring", day)["train"]["model_version"] for day in (BEFORE, DAY))
    team.run("manage_model", DAY, action="rollback")
    admin, own = site.client(), {"database": team.project.database, "artifacts": str(team.folder / "artifacts")}
    with site.changed(**settings, **own, population=None, tags={}, audiences={}):
        models, scores = loaded(admin, "models").text, loaded(admin, "scores", grade="C").text
        newer = loaded(admin, "models", version=new).text
    assert re.findall(r'>([\w-]+)</a>\s*<strong class="\w+">([\w ]+)<', models) == [
        (new, "rolled back"),
        (old, "in use"),
    ]
    assert len(re.findall(r"Decided \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC", models)) >= 2
    assert f"still has the scores of {new}" in models
    assert [re.search(r"PSI on ([\d-]+)", text)[1] for text in (models, newer)] == [str(BEFORE), str(DAY)]
    assert (">little change<" in scores, ">new model<" in scores) == (False, True)
    assert "Reasons are not worked out for grade C." in scores
    rates = re.compile(r"[\d.]+% \(\d+% to \d+%\)")
    assert rates.findall(scores) == rates.findall(newer) != []


def test_a_value_that_was_not_among_a_days_most_common_is_a_gap_and_no_zero(site, team):
    team.configure()
    tables, days = TagTables(team.project), [DAY - timedelta(days=back) for back in (2, 1, 0)]
    ensure(team.warehouse, tables.catalog, tables.values)
    entry = {"tag": "city", "type": "string", "definition": "{}", "users": 500, "covered": 500, "coverage": 1.0}
    entry["lineage"] = '{"tags": [], "scorers": [], "tables": [], "topics": []}'
    for day, cities in zip(days, (["Rome"], [f"town {number}" for number in range(20)], ["Oslo"]), strict=True):
        values = [{"tag": "city", "value": city, "users": 500 if len(cities) == 1 else 12} for city in cities]
        publish_rows(team.on(day), tables.values, values)
        publish_rows(team.on(day), tables.catalog, [entry])
    with site.changed(database=team.project.database):
        text = loaded(site.client(), "tag", name="city").text
    chart = text.partition("Users with the most common values")[2].partition("</figure>")[0]
    # Nobody was in Oslo on the first day, whose list is whole. Of the second, that is not known.
    assert re.findall(r'<desc class="value">([^<]*)<', chart) == ["0", "500"]
    assert "A gap is a day" in text


@pytest.mark.full
def test_a_download_and_every_page_say_plainly_that_the_server_has_stopped(site, tab, engine, tmp_path, monkeypatch):
    own = Engine(engine.name, tmp_path / "server")
    own.start(for_small_data=True)
    try:
        own.wait()
        monkeypatch.setenv("AIRFLOW_CONN_HIVESERVER2_DEFAULT", own.connection)
        team = Team(Warehouse("hiveserver2_default", "stopping"), tmp_path / "config")
        team.configure(**site.settings)
        counts = ScorerTables(team.project, "scoring").gradecount
        ensure(team.warehouse, counts)
        publish_rows(team.on(DAY), counts, [{"grade": "A", "leads": 1, "open_leads": 1}])
        (tmp_path / "ui").mkdir()
        (tmp_path / "ui" / "graded_leads.sql").write_text(STALLED)
        connection = {"connection_id": "stopping", "conn_type": "hiveserver2", "host": "127.0.0.1"}
        connection |= {"password": own.service.password, "extra": '{"auth_mechanism": "CUSTOM"}'}
        site.airflow.call("POST", "connections", connection | {"port": own.service.port})
        with (
            site.changed(connection="stopping", database="stopping", templates=str(tmp_path)),
            ThreadPoolExecutor() as pool,
        ):
            answer = pool.submit(loaded, site.client(), "scores.csv", waiting=1)
            time.sleep(10)
            own.stop()
            shown = [answer.result().text.partition("<main>")[2]]
            frame = tab.frame_locator("iframe")
            for name in ("Status", "Scores", "Audiences", "Models", "Tags", "Days"):
                go(frame, name)
                expect(frame.locator("nav [aria-current]")).to_have_text(name)
                expect(frame.get_by_role("heading", name="A server does not answer")).to_be_visible()
                shown.append(frame.locator("main").inner_text())
    finally:
        own.stop()
    for text in shown:
        assert "Reload this page once it is back" in text
        assert not re.search(r"Exception|org\.apache|java\.|\.sql", text)
