"""The pages as a person sees them: in Chromium, inside Airflow's own frame."""

import io
import os
import time
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from leadhive.warehouse.marks import Kind, Mark, Marks
from tests.support.browser import cells, go
from tests.support.site import DAY, HOSTILE, form_token, loaded

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]

STALLED_DOWNLOAD = """
SELECT * FROM (SELECT * FROM {{ table | table }} WHERE p_date = '{{ day }}' LIMIT 1) AS one
WHERE COALESCE(REFLECT('java.lang.Thread', 'sleep', LENGTH(id) * 0L + 6000L), '') <> 'x'
"""


@pytest.mark.parametrize("tab", ["light", pytest.param("dark", marks=pytest.mark.full)], indirect=True)
def test_every_page_shows_what_was_published(site, tab, request):
    frame, team, theme = tab.frame_locator("iframe"), site.team, request.node.callspec.params["tab"]

    def look(name):
        expect(frame.locator("html")).to_have_css("color-scheme", theme)
        expect(frame.locator("img")).to_have_count(0)
        if folder := os.environ.get("LEADHIVE_SCREENSHOTS"):
            tab.screenshot(path=Path(folder, f"{name}-{theme}.png"))

    counts = team.values("scoring_grade", DAY, "grade")
    assert [row[:2] for row in cells(frame.locator("#grades"))] == [
        [grade, str(counts.count((grade,)))] for grade in "ABCDF"
    ]
    best = team.fetch(
        f"SELECT id FROM {team.warehouse.own('scoring_grade')} WHERE p_date = '{DAY}' AND label IS NULL AND grade = 'A'"
    )
    look("scores")
    frame.get_by_label("Grade").select_option("A")
    expect(frame.get_by_role("heading", name="Top open leads of grade A")).to_be_visible()
    top = {row[0]: row for row in cells(frame.locator("#top"))}
    assert sorted(top) == [id for (id,) in best]
    assert top[f"={HOSTILE}"][4].splitlines() == ["Visits: 9", f"Channel: {HOSTILE}"]
    with tab.expect_download() as download:
        go(frame, "Download CSV")
    assert download.value.suggested_filename == f"scoring_{DAY}_A.csv"
    saved = pd.read_csv(io.BytesIO(download.value.path().read_bytes()), dtype={"id": str})
    assert sorted(saved["id"]) == sorted(id.replace("=<", "'=<") for id in top)

    go(frame, "Models")
    assert "in use" in cells(frame.locator("#versions"))[0][0]
    expect(frame.locator(".charts figcaption")).to_have_text(["ROC", "Lift", "Calibration", "Importance"])
    expect(frame.locator(".heat-map")).to_contain_text("visits")
    assert cells(frame.locator("#drift"))[0][::2] == ["visits", "Drifted: over 0.25"]
    look("models")
    go(frame, "Correlations of tables")
    expect(frame.get_by_role("heading", name=HOSTILE)).to_be_visible()
    orders = {tuple(each.locator("tr th:first-child").all_inner_texts()) for each in frame.locator(".heat-map").all()}
    assert len(orders) == 1
    look("correlations")

    go(frame, "Tags")
    assert cells(frame.locator("#catalogue"))[0][:3] == [f"city\n{HOSTILE}", "attribute", "growth"]
    look("tags")
    go(frame, "city")
    assert cells(frame.locator("#values")) == [[HOSTILE, "100", "50.0%"], ["北京", "100", "50.0%"]]
    look("tag")

    go(frame, "User")
    frame.get_by_label("The id of a user").fill("u0")
    frame.get_by_role("button", name="Look up").click()
    assert cells(frame.locator("#profile"))[0][1:] == ["北京", "北京"]
    expect(frame.get_by_role("cell", name=f"={HOSTILE}", exact=True)).to_be_visible()
    look("user")

    go(frame, "Upload")
    with tab.expect_download() as download:
        go(frame, f"everyone_{DAY}.csv")
    assert len(pd.read_csv(download.value.path())) == 200
    look("upload")

    go(frame, "Days")
    expect(frame.locator(f'#scoring [title="{DAY}: published"]')).to_be_visible()
    look("days")


@pytest.mark.full
def test_airflow_shows_a_dags_wiring_and_the_sql_that_a_task_ran(site, tab):
    expect(tab.frame_locator("iframe").locator("#grades")).to_be_visible()
    site.airflow.unpause("scoring")
    (run,) = site.airflow.finished("scoring", "scheduled")
    assert run["state"] == "success"
    tab.set_viewport_size({"width": 1800, "height": 3000})
    tab.goto(f"{site.url}/dags/scoring/code")
    for code in ("verify >> grade >> count_grades >> monitor", "models/grade.sql"):
        expect(tab.get_by_text(code).first).to_be_visible()
    tab.goto(f"{site.url}/dags/scoring/runs/{run['dag_run_id']}/tasks/grade/rendered_templates")
    ((version,),) = site.team.values("scoring_grade", DAY, "DISTINCT model_version")
    shown = tab.get_by_role("row").filter(has_text="grade_sql")
    for sql in ("-- models/grade.sql", "scoring_predicted", version):
        expect(shown).to_contain_text(sql)


@pytest.mark.full
def test_after_back_the_filters_say_what_the_page_shows(site, tab):
    frame, before = tab.frame_locator("iframe"), str(DAY - timedelta(days=1))
    frame.get_by_label("Grade").select_option("A")
    expect(frame.get_by_role("heading", name="Top open leads of grade A")).to_be_visible()
    tab.evaluate("history.back()")
    expect(frame.get_by_role("heading", name="Top open leads", exact=True)).to_be_visible()
    expect(frame.get_by_label("Grade")).to_have_value("")
    with tab.expect_download() as download:
        go(frame, "Download CSV")
    assert download.value.suggested_filename == f"scoring_{DAY}.csv"

    go(frame, "Tags")
    link = frame.get_by_role("link", name="city", exact=True)
    expect(link).to_be_visible()
    frame.get_by_label("Day").select_option(before)
    expect(link).to_have_attribute("href", f"tag?name=city&day={before}")
    tab.evaluate("history.back()")
    expect(link).to_have_attribute("href", f"tag?name=city&day={DAY}")
    expect(frame.get_by_label("Day")).to_have_value(str(DAY))


@pytest.mark.full
def test_a_leads_link_keeps_the_lead_and_the_day(site, tab):
    frame, before = tab.frame_locator("iframe"), str(DAY - timedelta(days=1))
    frame.get_by_label("Day").select_option(before)
    expect(frame.get_by_text(f"leads on {before}")).to_be_visible()
    lead, grade, chance = cells(frame.locator("#top"))[3][:3]
    go(frame, lead)
    expect(frame.get_by_text(f"As of {before}")).to_be_visible()
    assert [cell.strip() for cell in frame.locator("tr.chosen td").all_inner_texts()[:4]] == [
        lead,
        before,
        grade,
        chance,
    ]


@pytest.mark.full
def test_every_page_fits_a_phone(site, tab):
    expect(tab.frame_locator("iframe").locator("#grades")).to_be_visible()
    tab.set_viewport_size({"width": 390, "height": 800})
    for route in ("scores", "audiences", "audience", "models", "tags", "tag?name=city", "user?id=u0", "upload", "days"):
        site.open(tab, route)
        expect(tab.locator("main :is(table, form)").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390, route
        for link in tab.locator("nav a").all():
            expect(link).to_be_in_viewport(ratio=1)
        if route in ("scores", "user?id=u0"):
            reasons = tab.locator("td.for:has(li)").first.bounding_box()
            assert 300 < reasons["width"] <= 390 - reasons["x"], route


@pytest.mark.full
def test_a_page_that_reloads_itself_follows_a_click(site, tab, tmp_path):
    (tmp_path / "ui").mkdir()
    (tmp_path / "ui" / "graded_leads.sql").write_text(STALLED_DOWNLOAD)
    expect(tab.frame_locator("iframe").locator("#grades")).to_be_visible()
    # It answers later than the page of progress would reload.
    tab.route("**/leadhive/upload", lambda sent: (time.sleep(2), sent.continue_()))
    with site.changed(templates=str(tmp_path)):
        site.open(tab, "scores.csv?waiting=1")
        expect(tab.get_by_role("heading", name="Still working")).to_be_visible()
        go(tab, "Upload")
        expect(tab.get_by_role("heading", name="Upload a list of user ids")).to_be_visible()


@pytest.mark.full
def test_a_slow_download_ends_its_page_of_progress(site, tab, tmp_path):
    (tmp_path / "ui").mkdir()
    (tmp_path / "ui" / "graded_leads.sql").write_text(STALLED_DOWNLOAD)
    frame = tab.frame_locator("iframe")
    expect(frame.locator("#grades")).to_be_visible()
    with site.changed(templates=str(tmp_path)), tab.expect_download() as download:
        go(frame, "Download CSV")
        expect(frame.get_by_role("heading", name="Still working")).to_be_visible()
    assert len(pd.read_csv(download.value.path())) == 1
    expect(frame.get_by_role("heading", name="The file is ready")).to_be_visible()


@pytest.mark.full
def test_an_uploaded_list_becomes_a_tag(site, tab):
    frame = tab.frame_locator("iframe")
    site.airflow.call("PATCH", "dags/user_profile", {"is_paused": True})
    expect(frame.locator("#grades")).to_be_visible()
    go(frame, "Upload")
    content = "Survey, June\n\nName;User ID\nx;u1\ny;u2\nz;u2\nw;stranger\n".encode("utf-16")
    frame.get_by_label("File").set_input_files({"name": "Umfrage März.csv", "mimeType": "text/csv", "buffer": content})
    frame.get_by_role("button", name="Preview").click()
    assert cells(frame.locator("#rows")) == [[id, "true"] for id in ("u1", "u2", "u2", "stranger")]
    expect(frame.locator("#matches")).to_have_text("Of the first 3 ids, 2 belong to users.")
    frame.get_by_role("button", name="Import").dblclick()
    assert cells(frame.locator("#report")) == [["4"], ["3"], ["1"], ["1"]]
    expect(frame.get_by_text("is paused, so its run would never start")).to_be_visible()
    # As from a page that was opened before the DAG was paused.
    inner, admin = tab.locator("iframe").element_handle().content_frame(), site.client()
    refused = admin.post(inner.url.replace("/import?", "/refresh?"), data={"token": form_token(admin)})
    assert (refused.status_code, "is paused, so its run would never start" in refused.text) == (200, True)
    for dag_id in ("user_tags", "user_profile"):
        site.airflow.unpause(dag_id)
    for dag_id in ("user_tags", "user_profile"):
        assert [run["state"] for run in site.airflow.finished(dag_id, "scheduled")] == ["success"]
    inner.evaluate("location.reload()")
    update = frame.get_by_role("button", name="Update the latest profiles")
    expect(update).to_be_visible()
    # The same request once more, as from a second tab.
    action = frame.locator("form").get_attribute("action")
    update.click()
    assert admin.post(action, data={"token": form_token(admin)}).status_code == 200
    assert admin.get(action).status_code == 200
    frame.get_by_role("link", name="See survey").click(timeout=300_000)
    assert cells(frame.locator("#values")) == [["no", "198", "99.0%"]]
    assert [len(site.airflow.runs(dag_id, "manual")) for dag_id in ("import_tag", "user_tags", "user_profile")] == [
        1
    ] * 3
    tab.go_back()
    go(frame, "Open the run")
    expect(tab.get_by_text("import_ids").first).to_be_visible()
    assert "/dags/import_tag/runs/manual__" in tab.url


def test_the_first_page_says_what_is_open_and_an_admin_can_accept_it(site, tab):
    frame = tab.frame_locator("iframe")
    frame.get_by_role("link", name="Status", exact=True).click()
    expect(frame.locator("#verdict")).to_contain_text(f"{DAY} is done, with")
    expect(frame.locator("#delivered")).to_contain_text("sent")
    drift = frame.locator("div.warning", has_text="Drift: visits")
    key, viewer = drift.locator("input[name=key]").input_value(), site.client("viewer")
    seen = loaded(viewer, "status").text
    assert "Drift: visits" in seen and "<button>Accept" not in seen
    assert viewer.post("status", data={"key": key}).status_code == 403
    drift.get_by_role("button", name="Accept").click()
    expect(frame.locator(".accepted")).to_contain_text("Accepted by admin")
    expect(drift).to_have_count(0)


def test_a_day_that_a_rerun_has_withdrawn_is_said_to_be_redone(site, tab):
    warehouse = site.team.warehouse
    tables = ("scoring_grade", "scoring_gradecount", "user_profile", "tag_catalog")
    marks = [Mark(Kind.PUBLISHED, warehouse.own(table)) for table in tables]
    Marks(warehouse).remove(marks, DAY)
    try:
        # Another YAML, so that no page that was kept is used.
        with site.changed(owner="rerun"):
            for route in (f"scores?day={DAY}", f"tags?day={DAY}", f"user?id=u1&day={DAY}", "audience?of=scoring"):
                site.open(tab, route)
                expect(tab.get_by_text("This day is being redone")).to_be_visible()
            site.open(tab, f"scores?day={DAY - timedelta(days=1)}")
            expect(tab.locator("#top")).to_be_visible()
    finally:
        Marks(warehouse).add(marks, DAY)
