"""Who may use which route, and what a page says when it has nothing to show."""

import http.client
from datetime import UTC, datetime, timedelta

import pytest
import redis

from leadhive.local.processes import free_port
from leadhive.local.streaming import Redis
from tests.support import needs
from tests.support.site import DAY, form_token, loaded

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]

STALLED = """
SELECT * FROM (SELECT * FROM {{ table | table }} WHERE p_date = '{{ days[0] }}' LIMIT 1) AS one
WHERE REFLECT('java.lang.Thread', 'sleep', LENGTH(id) * 0L + 10000L) = 'x'
"""
QUERY = {"name": "city", "run": "none", "tag": "survey", "file": "from_page/0/a.csv"}


def routes(site):
    from leadhive.ui.app import create_app

    found = [
        (method, route.path[1:].format(suffix="csv"))
        for route in create_app(site.team.folder).routes
        for method in route.methods
    ]
    assert len(found) >= 15
    return found


def test_every_route_needs_a_login_and_the_right_to_its_dag(site):
    anonymous, viewer, nobody = site.client(None), site.client("viewer"), site.client("nobody")
    for method, route in routes(site):
        assert anonymous.request(method, route, params=QUERY).status_code == 401, route
        assert nobody.request(method, route, params=QUERY).status_code == 403, route
        is_write = (method == "POST" and route != "grade") or route == "preview"
        answer = viewer.request(method, route, params=QUERY)
        assert ("needs the right to trigger" in answer.text and answer.status_code == 403) == is_write, route
    assert [anonymous.get(route).status_code for route in ("docs", "redoc", "openapi.json")] == [404] * 3


def test_a_write_from_another_site_is_refused(site):
    admin = site.client()
    token = form_token(admin)
    for route in (route for method, route in routes(site) if method == "POST" and route != "grade"):
        for form, headers in (
            ({}, {}),
            ({"token": f"{token}x"}, {}),
            ({"token": token}, {"Sec-Fetch-Site": "same-site"}),
        ):
            answer = admin.post(route, data={"tag": "survey", **form}, headers=headers)
            assert (answer.status_code, "from another site" in answer.text) == (403, True), route


def test_an_upload_has_a_size_limit_and_cannot_choose_its_path(site):
    admin, uploads = site.client(), site.airflow.home / "uploads"
    form = {"token": form_token(admin), "tag": "survey"}
    sent = admin.post("upload", data=form, files={"file": ("../../<b>dags.py", b"u1\n1.23457E+11\n")})
    (stored,) = (file for file in site.airflow.home.rglob("*dags.*") if file.suffix in (".py", ".txt"))
    assert (stored.parents[1], stored.name) == (uploads / "from_page", "b_dags.txt")
    refusal = loaded(admin, str(sent.url))
    assert (refusal.status_code, "1.23457E+11" in refusal.text) == (422, True)
    assert (
        admin.get("preview", params={"tag": "survey", "file": "from_page/../../config/leadhive.yml"}).status_code == 400
    )
    assert admin.get("export", params={"name": "../config/leadhive.yml"}).status_code == 404

    # Only the headers are sent, so the refusal cannot have waited for the body.
    connection = http.client.HTTPConnection(site.url.removeprefix("http://"), timeout=30)
    headers = {"Cookie": f"_token={admin.cookies['_token']}", "Content-Length": str(201 * 10**6)}
    connection.request("POST", "/leadhive/upload", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_an_empty_project_a_missing_day_and_a_server_that_is_down_say_what_to_do(site):
    admin = site.client()
    missing = loaded(admin, "scores", day="2022-06-01")
    assert (missing.status_code, f"scoring has days from {DAY - timedelta(days=1)} to {DAY}" in missing.text) == (
        404,
        True,
    )
    assert "no user or lead with this id" in loaded(admin, "user", id="u0' OR '1' = '1").text
    early = loaded(admin, "user", id="u0", day="2022-06-01").text
    assert f"2022-06-01 is before the first published day, {DAY - timedelta(days=1)}" in early
    assert admin.get("scores", params={"day": "soon"}).status_code == 400
    with site.changed(database="never_made"):
        for route, dag_id in {"scores": "scoring", "models": "scoring", "tags": "user_profile"}.items():
            assert f"Unpause or trigger the DAG {dag_id}" in loaded(admin, route).text
    with site.changed(scorers={}, tags={}, audiences={}):
        assert "Add one under `scorers`" in loaded(admin, "scores").text
    with site.changed(tagz={}):
        assert "The YAML is not valid" in loaded(admin, "scores").text
    with site.changed(artifacts=str(site.airflow.home / "nowhere"), exports=str(site.team.folder / "leadhive.yml")):
        assert 'id="top"' in loaded(admin, "scores").text
        assert all(text in loaded(admin, "models").text for text in ('id="versions"', "metadata.json is missing"))
        assert "Check `artifacts`, `uploads` and `exports`" in admin.get("upload").text
    closed = {"connection_id": "down", "conn_type": "hiveserver2", "host": "127.0.0.1", "port": free_port()}
    site.airflow.call("POST", "connections", closed)
    with site.changed(connection="down"):
        down = loaded(admin, "scores")
    assert (down.status_code, "Check the host, the port and that the server runs" in down.text) == (503, True)


def test_the_user_page_shows_live_values_and_goes_on_without_redis(site, tmp_path):
    needs.program("redis-server")
    admin, server = site.client(), Redis(tmp_path)
    shares = {"kind": "realtime", "topic": "shares", "id": "user", "time": "at", "aggregate": "count"}
    server.start()
    realtime = {"kafka": f"127.0.0.1:{free_port()}", "redis": server.url}
    with site.changed(realtime=realtime, tags=site.settings["tags"] | {"shares": shares}):
        try:
            redis.Redis.from_url(server.url).set(f"dt:{datetime.now(UTC):%Y%m%d}:uid:u2:shares:count", 42)
            assert "<th>shares</th><td>42</td>" in loaded(admin, "user", id="u2").text
        finally:
            server.service.stop()
        without = loaded(admin, "user", id="u2").text
    assert all(text in without for text in ("The live values cannot be read", 'id="profile"'))


def test_a_lead_that_is_looked_up_names_its_user(site):
    lead, user = site.team.values("scoring_grade", DAY, "id, user_id")[0]
    assert f'It belongs to the user <a href="user?id={user}">' in loaded(site.client(), "user", id=lead).text
    assert "the lead with this id" not in loaded(site.client(), "user", id=user).text


def test_an_id_that_was_pasted_with_spaces_is_found(site):
    assert 'id="profile"' in loaded(site.client(), "user", id=" u7\N{NO-BREAK SPACE}\t").text


def test_a_slow_query_shows_progress_while_other_pages_answer(site, tmp_path):
    (tmp_path / "ui").mkdir()
    (tmp_path / "ui" / "leads_of.sql").write_text(STALLED)
    admin = site.client()
    with site.changed(templates=str(tmp_path)):
        waiting = admin.get("user", params={"id": "u1"})
        assert (waiting.status_code, "<progress>" in waiting.text) == (202, True)
        assert admin.get("upload").status_code == 200
        assert admin.get("user", params={"id": "u1"}).status_code == 202
        assert 'id="profile"' in loaded(admin, "user", id="u1").text
