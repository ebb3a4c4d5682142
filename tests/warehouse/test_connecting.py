"""Apache Hive as companies run it: behind a password or Kerberos, and refusing SET."""

import json

import pytest

from leadhive.errors import LeadhiveError, TransientError
from leadhive.local.processes import LOOPBACK, free_port
from leadhive.warehouse.dialect import HIVE
from leadhive.warehouse.session import Warehouse
from tests.support import kerberos, needs
from tests.support.command import leadhive
from tests.support.team import write_config

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("hive")]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    server = needs.hive(tmp_path_factory.mktemp("guarded"))
    restricted = [*HIVE.session_settings, *HIVE.required_settings, "hive.cbo.enable", "tez.queue.name"]
    server.start({"hive.conf.restricted.list": ",".join(restricted), **HIVE.required_settings}, for_small_data=True)
    try:
        server.wait()
        yield server
    finally:
        server.stop()


@pytest.fixture
def connect(monkeypatch):
    def with_settings(server, auth="CUSTOM", settings=None, **changes):
        login = {"login": "growth", "extra": {"auth_mechanism": auth}}
        monkeypatch.setenv(
            "AIRFLOW_CONN_HIVESERVER2_DEFAULT", json.dumps(json.loads(server.connection) | login | changes)
        )
        return Warehouse("hiveserver2_default", "default", settings)

    return with_settings


def test_a_job_of_the_embedded_hive_ships_no_large_jar(guarded, connect):
    with connect(guarded) as session:
        assert session.fetch("SELECT COUNT(*) AS n FROM (SELECT EXPLODE(ARRAY(1, 2, 3))) numbers") == [{"n": 3}]
    (jar,) = (guarded.folder / "scratch/jars").glob("*.jar")
    assert jar.stat().st_size < 100_000


@pytest.mark.parametrize("auth", ["CUSTOM", "LDAP"])
def test_a_password_lets_in_and_tuning_is_optional(guarded, connect, auth):
    with connect(guarded, auth) as session:
        session.tune({"hive.stats.autogather": "false"})
        assert session.setting("hive.stats.autogather") == "true"
        assert session.fetch("SELECT LOGGED_IN_USER() AS login") == [{"login": "growth"}]
    with pytest.raises(LeadhiveError, match=r"Cannot modify tez\.queue\.name"):
        connect(guarded, auth, {"tez.queue.name": "growth"})


def test_a_dag_runs_there_and_no_log_has_the_password(guarded, connect, tmp_path):
    connect(guarded).client.close()
    (tmp_path / "pairs.csv").write_text("x,y\n1,2\n2,4\n3,7\n")
    outputs = [
        leadhive("load", tmp_path / "pairs.csv", "--table", "growth.pairs", LEADHIVE_HOME=tmp_path),
        leadhive("run", "correlation", "--conf", '{"table": "growth.pairs"}', LEADHIVE_HOME=tmp_path),
    ]
    assert json.loads(outputs[1].stdout)["correlate"]["columns"] == ["x", "y"]
    logs = [file.read_text() for file in (tmp_path / "logs").iterdir()]
    assert any("does not allow setting hive.stats.autogather" in log for log in logs)
    assert not any(
        guarded.service.password in text for text in [*logs, *(done.stdout + done.stderr for done in outputs)]
    )


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        ({"password": "wrong"}, LeadhiveError, "refused the login. Check the connection's login and password"),
        ({"auth": "NONE"}, LeadhiveError, "With a password use LDAP or CUSTOM"),
        ({"auth": "NOSASL", "password": None}, TransientError, "set auth_mechanism"),
        ({"port": free_port()}, TransientError, "Check the host, the port"),
        ({"schema": "no_such_database"}, LeadhiveError, "Check the connection's login and schema"),
    ],
    ids=["password", "no mode", "wrong mode", "port", "schema"],
)
def test_a_wrong_setting_says_what_to_change(guarded, connect, changes, kind, message):
    with pytest.raises(LeadhiveError, match=message) as refusal:
        connect(guarded, **changes)
    assert type(refusal.value) is kind
    assert guarded.service.password not in str(refusal.value)


@pytest.mark.full
def test_a_server_without_sasl_does_not_hang_the_default_mode(connect, tmp_path):
    server = needs.hive(tmp_path)
    server.start({"hive.server2.authentication": "NOSASL"}, for_small_data=True)
    try:
        server.wait()
        with pytest.raises(TransientError, match="set auth_mechanism"):
            connect(server, "NONE", password=None)
        with connect(server, "NOSASL", password=None) as session:
            assert session.fetch("SELECT 1 AS one") == [{"one": 1}]
    finally:
        server.stop()


def without_login(server):
    return {"conn_type": "hiveserver2", "host": LOOPBACK, "port": server.service.port}


def own_airflow(folder, connection):
    """The variables of a shell in which only airflow.cfg says that Kerberos is on and where the connections are."""
    (folder / "secrets.json").write_text(json.dumps({"hiveserver2_default": connection}))
    backend = "airflow.secrets.local_filesystem.LocalFilesystemBackend"
    options = json.dumps({"connections_file_path": str(folder / "secrets.json")})
    settings = f"[core]\nsecurity = kerberos\n[secrets]\nbackend = {backend}\nbackend_kwargs = {options}\n"
    (folder / "airflow.cfg").write_text(settings)
    return {"AIRFLOW_HOME": folder, "AIRFLOW_CONN_HIVESERVER2_DEFAULT": None}


@pytest.mark.full
def test_commands_follow_the_users_airflow_cfg(guarded, tmp_path):
    variables = own_airflow(tmp_path, without_login(guarded))
    assert "Kerberos failed" in leadhive("sql", "SELECT 1", status=2, **variables).stderr
    # The connection is now looked for in a database that has no tables, which must not pass for its absence.
    (tmp_path / "secrets.json").write_text('{"other": "http://unused"}')
    assert "could not be asked for connection" in leadhive("sql", "SELECT 1", status=2, **variables).stderr


@pytest.mark.full
def test_check_names_a_staging_that_the_server_cannot_read(guarded, connect, tmp_path):
    connect(guarded).client.close()
    write_config(
        tmp_path,
        database="checked",
        staging={"url": str(tmp_path / "staging"), "on_server": (tmp_path / "other").as_uri()},
    )
    done = leadhive("check", status=2, LEADHIVE_CONFIG=tmp_path)
    assert "Drop a day with its files: works." in done.stdout
    assert "`on_server` if the server" in done.stderr


@pytest.mark.full
def test_kerberos_works_through_the_providers_settings(tmp_path, monkeypatch):
    server = needs.hive(tmp_path)
    with kerberos.guarding(server, monkeypatch) as (settings, log_in):
        server.start(settings, for_small_data=True)
        try:
            server.wait()
            variables = own_airflow(tmp_path, without_login(server) | {"host": "localhost"})
            query = ("sql", "SELECT LOGGED_IN_USER() AS login")
            assert "there is a ticket (klist)" in leadhive(*query, status=2, **variables).stderr
            log_in()
            assert leadhive(*query, **variables).stdout == "login\ngrowth\n"
        finally:
            server.stop()
