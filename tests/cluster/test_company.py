"""Each supported Airflow, set up as in a company, with S3 for storage and Hive reading from there."""

import re
from datetime import timedelta
from functools import partial

import httpx
import pytest
from playwright.sync_api import expect

from leadhive import paths
from leadhive.config.days import days_between, last_ended_day
from leadhive.warehouse.session import Warehouse
from tests.cluster import downloads
from tests.cluster.company import BUCKET, PASSWORD, PREFIX, WORKERS, Company
from tests.support import manual, needs
from tests.support.browser import cells, go, logged_in
from tests.support.command import eventually
from tests.support.inputs import Inputs
from tests.support.leads import by_day, config, leads
from tests.support.site import form_token, loaded
from tests.support.team import Team

# East of UTC, where Airflow 3.2's own timetable names the day before.
ZONE = "Asia/Shanghai"
DAY = last_ended_day(ZONE)
DAYS = days_between(DAY - timedelta(days=5), DAY)
SHARED = [downloads.embedded_hive_jars, downloads.udf_jars, downloads.s3a_jars]
SHARED += [downloads.minio, downloads.postgres, downloads.redis]
VERSIONS = [
    pytest.param(pair, id="airflow-{}-python-{}".format(*pair), marks=pytest.mark.cluster(fetch=[*SHARED, fetch]))
    for pair in (("3.2.2", "3.13"), ("3.3.2", "3.12"))
    for fetch in [partial(downloads.airflow, *pair)]
]


@pytest.fixture(scope="module", params=VERSIONS)
def company(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    with Company(folder, downloads.airflow(*request.param)) as company, pytest.MonkeyPatch.context() as patch:
        company.s3, hadoop = company.start_s3()
        hive = needs.hive(folder)
        (hive.folder / "lib").mkdir(parents=True)
        for jar in downloads.s3a_jars().glob("*aws*.jar"):
            (hive.folder / "lib" / jar.name).symlink_to(jar)
        with patch.context() as server_only:
            server_only.setenv("AWS_ACCESS_KEY_ID", "root")
            server_only.setenv("AWS_SECRET_ACCESS_KEY", PASSWORD)
            hive.start(hadoop, for_small_data=True)
        company.callback(hive.stop)
        hive.wait()
        patch.setenv("AIRFLOW_CONN_HIVESERVER2_DEFAULT", hive.connection)
        warehouse = company.enter_context(Warehouse("hiveserver2_default", "leadhive"))
        company.team = configured(Team(warehouse, company.config), Inputs(warehouse, folder / "inputs"))
        (company.dags / "leadhive_dags.py").write_text((paths.DAGS / "leadhive_dags.py").read_text())
        (company.dags / "follower.py").write_text(manual.example("results.md", "PartitionedAssetTimetable"))
        with patch.context() as stored_only:
            stored_only.delenv("AIRFLOW_CONN_HIVESERVER2_DEFAULT")
            company.start_airflow(hive.connection)
        company.admin = company.log_in("admin")
        yield company


def configured(team, given):
    team.configure()
    settings = config(given("leads", by_day({DAY: leads()}), "p_date"), trend=None, scoring="udf")
    users = [{"id": f"u{number}", "dt": str(day)} for day in DAYS for number in range(3)]
    team.configure(
        timezone=ZONE,
        start_date=str(DAYS[0]),
        retries=0,
        sources=settings["sources"]
        | {"users": {"table": given("users", users, "dt"), "holds": "daily", "id": "id", "day": "dt"}},
        scorers={"lead_scoring": settings["scorers"]["scoring"]},
        population="users",
        tags={"survey": {"kind": "imported"}},
        **{kind: f"s3://lake@{BUCKET}/{PREFIX}/{kind}" for kind in ("artifacts", "staging", "uploads", "exports")},
    )
    return team


@pytest.fixture(scope="module")
def scored(company):
    for dag_id in ("send_grades", "lead_scoring"):
        company.admin.unpause(dag_id)
    return company.admin.finished("lead_scoring", "scheduled")


def pages(company, name):
    token = company.log_in(name).http.headers["Authorization"].removeprefix("Bearer ")
    settings = {"cookies": {"_token": token}, "timeout": 60, "follow_redirects": True, "trust_env": False}
    return httpx.Client(base_url=f"{company.url}/leadhive/", **settings)


def stored(company, kind):
    return [
        each.object_name
        for each in company.s3.list_objects(bucket_name=BUCKET, prefix=f"{PREFIX}/{kind}/", recursive=True)
    ]


def test_check_uses_the_stored_connections_and_needs_no_right_to_the_bucket(company, monkeypatch):
    monkeypatch.delenv("AIRFLOW_CONN_HIVESERVER2_DEFAULT")
    printed = company.run("leadhive", "check")
    assert "Pass rows to the server through staging: works.\nScore with udf: works." in printed
    assert stored(company, "staging") == []


def test_a_scheduled_run_on_two_workers_starts_the_users_dag(company, scored):
    assert [(run["state"], run["partition_key"]) for run in scored] == [("success", str(DAY))]
    assert company.team.published("lead_scoring_grade") == [DAY]
    assert any(name.endswith("/model.json") for name in stored(company, "artifacts"))
    for worker in WORKERS:
        assert list((company.folder / worker / "airflow" / "logs").glob("dag_id=lead_scoring"))
        assert not (company.folder / worker / "leadhive").exists()
    followed = company.admin.finished("send_grades", "asset_triggered")
    assert [(run["state"], run["partition_key"]) for run in followed] == [("success", str(DAY))]


def test_a_triggered_run_starts_it_too(company, scored):
    # Airflow 3.2 cannot give an event a key that its run lacks.
    is_old = company.admin.call("GET", "version")["version"].startswith("3.2")
    company.admin.call(
        "POST", "dags/lead_scoring/dagRuns", {"logical_date": None, "partition_key": str(DAY) if is_old else None}
    )
    assert [run["state"] for run in company.admin.finished("lead_scoring", "manual")] == ["success"]
    eventually(lambda: len(company.admin.runs("send_grades", "asset_triggered")) == 2, seconds=60)
    assert {run["partition_key"] for run in company.admin.finished("send_grades", "asset_triggered")} == {str(DAY)}


def test_a_user_who_may_read_one_dag_sees_only_its_pages(company, scored):
    company.run("airflow", "roles", "create", "Sales")
    readable = ["Website", "Plugins", "DAG:lead_scoring"]
    company.run("airflow", "roles", "add-perms", "Sales", "-a", "can_read", "-r", *readable)
    company.add_user("sales", "Sales")
    first = loaded(pages(company, "sales"), "")
    assert str(first.url) == f"{company.url}/leadhive/status"
    assert ("dags/lead_scoring" in first.text, "dags/user_tags" in first.text) == (True, False)
    with logged_in(company.url, "sales", PASSWORD) as tab:
        frame = tab.frame_locator("iframe")
        assert [row[0] for row in cells(frame.locator("#published"))] == ["lead_scoring"]
        for name, part in {"Scores": "#top", "Models": "#versions", "Days": ".calendar#lead_scoring"}.items():
            go(frame, name)
            expect(frame.locator(part)).to_be_visible()
        expect(frame.locator(".calendar")).to_have_count(1)
        expect(frame.get_by_role("button", name="Backfill")).to_have_count(0)
        for route in ("tags", "upload", "correlations"):
            assert tab.goto(f"{company.url}/leadhive/{route}").status == 403
            expect(tab.get_by_text("Ask an admin of this Airflow")).to_be_visible()
    assert httpx.get(f"{company.url}/leadhive/scores", trust_env=False).status_code == 401
    (view,) = (each for plugin in company.admin.call("GET", "plugins")["plugins"] for each in plugin["external_views"])
    assert view["href"] == "/data/airflow/leadhive/"


def test_uploads_and_exports_go_through_s3(company, scored):
    admin = pages(company, "admin")
    form = {"token": form_token(admin), "tag": "survey"}
    ids = "".join(f"u{number}\n" for number in range(5000))
    preview = loaded(admin, str(admin.post("upload", data=form, files={"file": ("ids.txt", ids)}).url))
    file = re.search(r'name="file" value="([^"]+)"', preview.text)[1]
    started = admin.post("import", data=form | {"file": file, "day": str(DAY), "mode": "replace"})
    assert [run["state"] for run in company.admin.finished("import_tag", "manual")] == ["success"]
    assert "4,997" in admin.get(started.url).text
    # Each page lists the folder before the next file is in it.
    for name in ("first", "second"):
        assert f"{name}_{DAY}.csv" not in admin.get("upload").text
        company.admin.trigger("export_audience", name=name, of="lead_scoring")
        assert {run["state"] for run in company.admin.finished("export_audience", "manual")} == {"success"}
        assert f"{name}_{DAY}.csv" in admin.get("upload").text
    assert len(admin.get("export", params={"name": f"second_{DAY}.csv"}).text.splitlines()) == 601


def test_a_backfill_runs_exactly_its_days(company, monkeypatch):
    with monkeypatch.context() as stored_only:
        stored_only.delenv("AIRFLOW_CONN_HIVESERVER2_DEFAULT")
        company.run("leadhive", "backfill", DAYS[1], DAYS[1])
    assert [run["state"] for run in company.admin.finished("user_tags", "backfill")] == ["success"]
    eventually(
        lambda: all(
            each["completed_at"] for each in company.admin.call("GET", "backfills?dag_id=user_tags")["backfills"]
        )
    )
    # As the form sends it from a browser at UTC-5.
    chosen = {"dag_id": "user_tags", "from_date": f"{DAYS[2]}T05:00:00Z", "to_date": f"{DAYS[3]}T05:00:00Z"}
    company.admin.call("POST", "backfills", chosen)
    assert [run["state"] for run in company.admin.finished("user_tags", "backfill")] == ["success"] * 3
    assert [day for day in company.team.published("user_tags_base") if day != DAY] == DAYS[1:4]
