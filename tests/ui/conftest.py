"""A real Airflow with the plugin, over two published days."""

import secrets
from datetime import timedelta

import pytest

from tests.support.airflow_api import Airflow
from tests.support.browser import go
from tests.support.command import leadhive
from tests.support.inputs import Inputs
from tests.support.leads import by_day, config, leads
from tests.support.site import DAY, HOSTILE, Site
from tests.support.team import Team


@pytest.fixture(scope="package")
def site(engine, tmp_path_factory):
    from leadhive.warehouse.session import Warehouse

    home = tmp_path_factory.mktemp("site")
    variables = {
        "LEADHIVE_HOME": str(home),
        "LEADHIVE_CONFIG": str(home / "config"),
        "AIRFLOW_CONN_HIVESERVER2_DEFAULT": engine.connection,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        with Warehouse("hiveserver2_default", f"site_{secrets.token_hex(4)}") as warehouse:
            team = Team(warehouse, home / "config")
            team.configure()
            settings = publish_two_days(team, Inputs(warehouse, home / "inputs"))
            try:
                users = {"AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin,viewer:viewer,nobody:"}
                yield Site(Airflow(home, leadhive("up", "--port", 0, **users).stdout), team, settings)
            finally:
                leadhive("down")


def publish_two_days(team, given):
    days = [DAY - timedelta(days=1), DAY]
    frames = {day: leads(shift=shift, channels=["search", HOSTILE, "call"]) for shift, day in enumerate(days)}
    for frame in frames.values():
        frame["user_id"] = [f"u{number % 200}" for number in range(len(frame))]
        frame.loc[0, ["lead_id", "visits", "channel", "converted"]] = [f"={HOSTILE}", 9.0, HOSTILE, None]
    settings = config(given("leads", by_day(frames), "p_date"), {"user": "user_id"}, reasons=["A", "B"])
    users = {"id": [f"u{number}" for number in range(200)], "city": ["北京", HOSTILE] * 100}
    settings["sources"]["users"] = {"table": given("users", users), "holds": "static", "id": "id"}
    settings |= {
        "start_date": str(days[0]),
        "retry_delay": "2s",
        "task_timeout": "100s",
        "population": "users",
        "tags": {
            "city": {"kind": "attribute", "source": "users", "of": "city", "description": HOSTILE, "owner": "growth"},
            "survey": {"kind": "imported"},
            "hot": {"kind": "rule", "when": "scoring.grade = 'A'"},
        },
        "audiences": {
            "calls": {"of": "scoring", "only_open": True, "top": 30, "control": 0.2, "to": [{"file": "csv"}]}
        },
    }
    for source in settings["sources"].values():
        source["timeout"] = "20s"
    team.configure(**settings)
    for day in days:
        for dag_id in ("user_tags", "scoring", "user_profile"):
            team.run(dag_id, day)
    team.run("audiences", DAY)
    team.run("correlation", DAY, table=settings["sources"]["leads"]["table"], group_by="channel")
    team.run("export_audience", DAY, name="everyone")
    return settings


@pytest.fixture
def tab(site, request):
    """The admin's, on the Scores page. The project is in UTC, the browser not."""
    with site.browser(theme=getattr(request, "param", "light")) as page:
        go(page.frame_locator("iframe"), "Scores")
        yield page
