"""One Trino node on the cluster's metastore and HDFS."""

import os
from contextlib import contextmanager

from leadhive.local.processes import LOOPBACK, Service, free_port
from tests.cluster import downloads
from tests.cluster.yarn import PORTS
from tests.support.command import eventually


def installed():
    return downloads.conda("trino-server=434")


@contextmanager
def trino(folder):
    """Yields a function that gives a query's rows."""
    from trino.dbapi import connect
    from trino.exceptions import TrinoQueryError

    def attempt(query):
        try:
            return [
                connect(host=LOOPBACK, port=port, user="analyst", catalog="hive").cursor().execute(query).fetchall()
            ]
        except TrinoQueryError as error:
            # The node finds itself some seconds after it has started.
            if error.message != "No nodes available":
                raise

    port, server, program = free_port(), Service("trino", folder), installed() / "opt" / "trino-server"
    (folder / "etc" / "catalog").mkdir(parents=True)
    (folder / "plugin").mkdir()
    (folder / "plugin" / "hive").symlink_to(program / "plugin" / "hive")
    metastore = f"thrift://{LOOPBACK}:{PORTS['metastore']}"
    (folder / "etc" / "catalog" / "hive.properties").write_text(
        f"connector.name=hive\nhive.metastore.uri={metastore}\n"
    )
    settings = {
        "coordinator": "true",
        "http-server.http.port": port,
        "discovery.uri": f"http://{LOOPBACK}:{port}",
        "node.environment": "test",
        "node.internal-address": LOOPBACK,
    }
    (folder / "etc" / "config.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    options = [
        "-Xmx3g",
        "-XX:TieredStopAtLevel=1",
        "-Djdk.attach.allowAttachSelf=true",
        "-Dconfig=etc/config.properties",
    ]
    command = [str(installed() / "bin" / "java"), *options, "-cp", f"{program}/lib/*", "io.trino.server.TrinoServer"]
    server.start(command, os.environ, folder, port)
    try:
        server.wait_until(lambda: "SERVER STARTED" in server.log.read_text())
        yield lambda query: eventually(lambda: attempt(query), seconds=60)[0]
    finally:
        server.stop()
