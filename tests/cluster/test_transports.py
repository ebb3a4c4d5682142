"""TLS, HTTP, ZooKeeper and a load balancer in front of Apache Hive, with each kind of login."""

import itertools
import json
import os
import secrets
import select
import socket
import socketserver
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

from leadhive.errors import LeadhiveError, TransientError
from leadhive.java import java
from leadhive.local.processes import LOOPBACK, Service, free_port, is_listening
from leadhive.warehouse.client import Cancel
from leadhive.warehouse.session import Warehouse
from tests.cluster import downloads
from tests.support import kerberos, needs
from tests.support.command import eventually, leadhive

pytestmark = pytest.mark.cluster(fetch=[downloads.embedded_hive_jars])

PASSWORD = secrets.token_hex()
WHO = "SELECT LOGGED_IN_USER() AS login"


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """The certificate of localhost, and the settings of a server that has its key."""
    folder = tmp_path_factory.mktemp("tls")
    keytool = [needs.program("keytool"), "-alias", "hive", "-keystore", folder / "keys.jks", "-storepass", PASSWORD]
    key = ["-genkeypair", "-keyalg", "RSA", "-storetype", "JKS", "-keypass", PASSWORD, "-dname", "CN=localhost"]
    for action in ([*key, "-ext", "SAN=dns:localhost"], ["-exportcert", "-rfc", "-file", folder / "ca.pem"]):
        subprocess.run([*keytool, *action], check=True, capture_output=True)
    settings = {"use.SSL": "true", "keystore.path": str(folder / "keys.jks"), "keystore.password": PASSWORD}
    return str(folder / "ca.pem"), settings


@contextmanager
def hive(server, settings):
    """Yields the port of each transport."""
    http = free_port()
    settings = {"transport.mode": "all", "thrift.http.port": str(http), "thrift.bind.host": "localhost", **settings}
    server.start({key if key.startswith("hive.") else f"hive.server2.{key}": value for key, value in settings.items()})
    try:
        ports = {"binary": server.service.port, "http": http}
        opened = [port for name, port in ports.items() if settings["transport.mode"] in ("all", name)]
        server.service.wait_until(lambda: all(map(is_listening, opened)))
        yield ports
    finally:
        server.stop()


@pytest.fixture
def connect(monkeypatch):
    def with_extra(port, host="localhost", password=None, **extra):
        connection = {"conn_type": "hiveserver2", "host": host, "port": port, "login": "growth", "password": password}
        monkeypatch.setenv("AIRFLOW_CONN_HIVESERVER2_DEFAULT", json.dumps(connection | {"extra": extra}))
        return Warehouse("hiveserver2_default", "default")

    return with_extra


def test_a_password_goes_over_tls_and_only_to_a_trusted_server(connect, tls, tmp_path):
    server, (ca_file, settings) = needs.hive(tmp_path), tls
    with hive(server, settings) as ports:
        for transport, port in ports.items():
            right = {"password": server.service.password, "transport": transport, "ssl": True, "ca_file": ca_file}
            for mechanism in ("LDAP", "CUSTOM"):
                with connect(port, auth_mechanism=mechanism, **right) as session:
                    assert session.fetch(WHO) == [{"login": "growth"}]
            for wrong, message in (
                ({"password": "guess"}, "refused the login"),
                ({"ca_file": None}, "certificate of localhost.* is not trusted"),
                ({"host": LOOPBACK}, "is not trusted.*mismatch"),
                ({"ssl": False, "ca_file": None}, "`transport` and `ssl`|HTTP status 400"),
                ({"ssl": False}, 'has a ca_file. Add "ssl": true'),
                ({"transport": "grpc"}, "transport: 'grpc' is not allowed"),
            ):
                with pytest.raises(LeadhiveError, match=message):
                    connect(port, auth_mechanism="LDAP", **(right | wrong))
        with pytest.raises(LeadhiveError, match=r"HTTP status 405\. Check http_path"):
            connect(ports["http"], **right, http_path="gateway/hive")
        (tmp_path / "pairs.csv").write_text("x,y\n1,2\n2,4\n3,6\n")
        connect(ports["http"], **right).client.close()
        leadhive("load", tmp_path / "pairs.csv", "--table", "growth.pairs")
        leadhive("run", "correlation", "--conf", '{"table": "growth.pairs"}')
        assert leadhive("sql", "SELECT ROUND(r, 6) AS r FROM leadhive.correlation").stdout == "r\n1.0\n"


@pytest.mark.parametrize("mechanism", ["NONE", "NOSASL"])
def test_a_server_without_passwords_is_reached_over_tls(connect, tls, tmp_path, mechanism):
    with hive(needs.hive(tmp_path), tls[1] | {"authentication": mechanism}) as ports:
        for transport, port in ports.items():
            with connect(port, transport=transport, auth_mechanism=mechanism, ssl=True, ca_file=tls[0]) as session:
                assert session.fetch("SELECT '北京' AS city") == [{"city": "北京"}]


def test_kerberos_goes_over_tls(connect, tls, tmp_path, monkeypatch):
    server = needs.hive(tmp_path)
    with kerberos.guarding(server, monkeypatch) as (guarded, log_in), hive(server, tls[1] | guarded) as ports:
        extra = {"auth_mechanism": "KERBEROS", "ssl": True, "ca_file": tls[0]}
        for transport, port in ports.items():
            with pytest.raises(LeadhiveError, match="there is a ticket"):
                connect(port, transport=transport, **extra)
        log_in()
        for transport, port in ports.items():
            with connect(port, transport=transport, **extra) as session:
                assert session.fetch(WHO) == [{"login": "growth"}]


@pytest.fixture(scope="module")
def pair(tls, tmp_path_factory):
    """Two servers behind ZooKeeper, one with HTTPS. Yields ZooKeeper's port, and each server with its port."""
    folder, port = tmp_path_factory.mktemp("pair"), free_port()
    keeper, main = Service("zookeeper", folder), "org.apache.zookeeper.server.ZooKeeperServerMain"
    command = [java(), "-Dzookeeper.admin.enableServer=false", "-cp", f"{downloads.embedded_hive_jars()}/*", main]
    with ExitStack() as stack:
        keeper.start([*command, str(port), "data"], os.environ, folder, port)
        stack.callback(keeper.stop)
        keeper.wait_until(lambda: is_listening(port))
        listed = {"support.dynamic.service.discovery": "true", "hive.zookeeper.quorum": f"{LOOPBACK}:{port}"}
        listed["authentication"] = "NONE"
        servers = []
        for mode, more in (("binary", {}), ("http", tls[1] | {"thrift.http.path": "gateway/hive"})):
            server = needs.hive(folder / mode)
            servers.append((server, stack.enter_context(hive(server, listed | more | {"transport.mode": mode}))[mode]))
        yield port, servers


@contextmanager
def balancer(ports):
    """Hands each connection to the next server in turn."""
    turns = itertools.cycle(ports)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((LOOPBACK, next(turns))) as server:
                peers = {server: self.request, self.request: server}
                while content := (ready := select.select(peers, [], [])[0][0]).recv(65536):
                    peers[ready].sendall(content)

    with socketserver.ThreadingTCPServer((LOOPBACK, 0), Relay) as front:
        front.daemon_threads = True
        threading.Thread(target=front.serve_forever).start()
        try:
            yield front.server_address[1]
        finally:
            front.shutdown()


def test_a_cancel_finds_its_server_behind_a_load_balancer(connect, pair, engines, caplog):
    (_, own), other = pair[1][0], engines("hive").service.port
    connect = partial(connect, password=engines("hive").service.password, auth_mechanism="CUSTOM")
    with connect(own) as session, connect(other) as elsewhere, balancer([other, other, own]) as port:
        started = []
        with connect(port) as balanced, pytest.raises(TransientError, match="Invalid OperationHandle"):  # noqa: SIM117
            with session.client.statement("SELECT 1", "one", started.append) as cursor:
                assert elsewhere.client.cancel_operation(*started) is Cancel.UNKNOWN
                assert "Cancelled" not in caplog.text
                assert balanced.client.cancel_operation(*started) is Cancel.DONE
                cursor.fetchall()


def test_zookeeper_spreads_sessions_and_leads_past_a_dead_server(connect, pair, tls, monkeypatch):
    keeper, ((first, first_port), (_, second_port)) = pair
    monkeypatch.setenv("SSL_CERT_FILE", tls[0])

    def server_used(namespace="hiveserver2"):
        with connect(keeper, f"{LOOPBACK}:{free_port()},{LOOPBACK}", zookeeper_namespace=namespace) as session:
            assert session.fetch(WHO) == [{"login": "growth"}]
            return session.client.connector.server.split()[0]

    used = set()
    eventually(lambda: used.add(server_used()) or len(used) == 2, seconds=60)
    assert used == {f"localhost:{first_port}", f"localhost:{second_port}"}
    # Killed, it stays in ZooKeeper until its session there runs out.
    first.service.process().kill()
    assert {server_used() for _ in range(8)} == {f"localhost:{second_port}"}
    with pytest.raises(TransientError, match="lists no server under elsewhere"):
        server_used("elsewhere")
