"""Backfills from a browser that is not in the project's time zone."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import go
from tests.support.command import eventually
from tests.support.site import DAY, HOSTILE, form_token, loaded

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]

BEFORE = DAY - timedelta(days=1)
DAILY = ("user_tags", "scoring", "user_profile", "audiences")


def backfilled(site, dag_id):
    runs = site.airflow.finished(dag_id, "backfill")
    eventually(
        lambda: all(
            each["completed_at"] for each in site.airflow.call("GET", f"backfills?dag_id={dag_id}")["backfills"]
        )
    )
    return [(run["partition_key"], run["state"]) for run in runs]


def backfill_from_airflows_form(site, tab, tag, sends_params):
    tab.goto(f"{site.url}/dags/user_tags")
    tab.get_by_role("button", name="Trigger").first.click()
    tab.get_by_role("dialog").get_by_text("Backfill", exact=True).click()
    for _ in ("from", "to"):
        tab.get_by_text("Select date and time").first.click()
        field = tab.get_by_placeholder("YYYY/MM/DD").filter(visible=True)
        field.fill(f"{BEFORE:%Y/%m/%d}")
        tab.get_by_text("Date Range").click()
        expect(field).to_have_count(0)
    tab.get_by_text("All Runs", exact=True).click()
    if sends_params:
        tab.get_by_text("Override parameters on existing runs", exact=True).click()
    tab.locator("#element_tags").fill(tag)
    tab.locator("#element_tags").blur()
    tab.get_by_role("button", name="Run Backfill").click()


@pytest.mark.full
def test_airflows_own_form_runs_the_chosen_days_and_redoes_only_the_chosen_tags(site, tab):
    site.airflow.unpause("user_tags")
    site.airflow.finished("user_tags", "scheduled")
    expect(tab.frame_locator("iframe").locator("#grades")).to_be_visible()
    # As if the static source had other values by now.
    tags = site.settings["tags"]
    with site.changed(tags=tags | {"city": tags["city"] | {"of": "id"}}):
        backfill_from_airflows_form(site, tab, "survey", sends_params=False)
        assert backfilled(site, "user_tags") == [(str(BEFORE), "failed")]
        backfill_from_airflows_form(site, tab, "survey", sends_params=True)
        eventually(lambda: len(site.airflow.runs("user_tags", "backfill")) == 2)
        assert sorted(backfilled(site, "user_tags")) == [(str(BEFORE), "failed"), (str(BEFORE), "success")]
    assert site.team.values("user_tags_base", BEFORE, "DISTINCT city") == [(HOSTILE,), ("北京",)]


@pytest.mark.full
def test_the_calendar_shows_a_failed_day_and_refuses_a_backfill_that_would_not_start(site):
    admin = site.client()
    site.airflow.unpause("user_tags")
    site.airflow.call("PATCH", "dags/scoring", {"is_paused": True})
    site.airflow.trigger("user_tags", day=str(BEFORE), tags=["no_such_tag"])
    site.airflow.finished("user_tags", "manual")
    shown = loaded(admin, "days", month=f"{BEFORE:%Y-%m}").text
    assert f'title="{BEFORE}: failed; the day is published all the same"' in shown
    form = {"token": form_token(admin), "first": str(BEFORE), "last": str(DAY)}
    assert "The DAG scoring is paused" in admin.post("days", data=form).text
    for changes, message in (
        ({"last": str(DAY + timedelta(days=1))}, "has not ended"),
        ({"first": "2022-06-01"}, "must be from start_date"),
    ):
        assert message in loaded(admin, str(admin.post("days", data=form | changes).url)).text
    assert site.airflow.runs("scoring", "backfill") == []


@pytest.mark.full
def test_a_range_is_backfilled_for_every_daily_dag_in_order(site, tab):
    frame = tab.frame_locator("iframe")
    for dag_id in DAILY:
        site.airflow.unpause(dag_id)
    expect(frame.locator("#grades")).to_be_visible()
    go(frame, "Days")
    frame.get_by_label("First day").fill(str(DAY))
    frame.get_by_label("Last day").fill(str(BEFORE))
    frame.get_by_role("button", name="Backfill").click()
    expect(frame.get_by_text("The first day must not be after the last.")).to_be_visible()
    expect(frame.get_by_label("Last day")).to_have_value(str(BEFORE))
    frame.get_by_label("First day").fill(str(BEFORE))
    frame.get_by_role("button", name="Backfill").dblclick()
    expect(frame.locator(f'#user_profile [title^="{BEFORE}: running"]')).to_be_visible()
    assert backfilled(site, "user_profile") == backfilled(site, "scoring") == [(str(BEFORE), "success")]
    ends = [max(run["end_date"] for run in site.airflow.finished(dag_id, "backfill")) for dag_id in DAILY]
    assert ends[0] < min(ends[1:])
    expect(frame.locator(f'[title="{BEFORE}: published"]')).to_have_count(len(DAILY))
