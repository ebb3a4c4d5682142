"""How Apache Hive's HiveServer2 starts: one JVM, with Tez in local mode and a Derby metastore."""

import os
import shutil
import tarfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from leadhive import programs
from leadhive.java import ENGINE_OPTIONS, jars, java
from leadhive.local import password_check
from leadhive.local.processes import LOOPBACK

_ARTIFACTS = [
    *(f"org.apache.hive:hive-{part}:4.0.1" for part in ("exec", "service", "standalone-metastore-server")),
    # Holds the metastore's Derby schema.
    "org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin",
    *(f"org.apache.tez:tez-{part}:0.10.4" for part in ("dag", "mapreduce", "runtime-internals")),
    *(f"org.apache.hadoop:hadoop-{part}:3.3.6" for part in ("client", "hdfs")),
    *(f"org.apache.derby:{part}:10.16.1.1" for part in ("derby", "derbytools")),
]
# The first needs a second repository, and only SAML logins use it.
UNFETCHED = ["org.pac4j:pac4j-saml-opensamlv3", "org.apache.hive:hive-llap-server"]
# Second copies of Hadoop's classes and of the logging binding.
DOUBLES = ["hadoop-client-api", "slf4j-reload4j", "slf4j-log4j12"]
server_jars = partial(jars, "hive", _ARTIFACTS, unfetched=UNFETCHED, left_out=DOUBLES)

_DAG_UTILS = "org/apache/hadoop/hive/ql/exec/tez/DagUtils.class"
_OPENED_PACKAGES = [
    "java.sql/java.sql",
    *(f"java.base/java.{name}" for name in ("net", "io", "nio", "text", "lang", "lang.reflect")),
    *(f"java.base/java.util{name}" for name in ("", ".concurrent", ".concurrent.atomic", ".regex")),
]
_SETTINGS = {
    "hive.execution.engine": "tez",
    "fs.defaultFS": "file:///",
    "mapreduce.framework.name": "local",
    "tez.local.mode": "true",
    "tez.local.mode.without.network": "true",
    "tez.runtime.optimize.local.fetch": "true",
    "tez.ignore.lib.uris": "true",
    # In Tez 0.10.4 the default sorter runs out of memory on some millions of short rows, which it sorts one by one.
    "tez.runtime.sorter.class": "LEGACY",
    "tez.dag.recovery.enabled": "false",
    "hive.server2.enable.doAs": "false",
    "hive.async.log.enabled": "false",
    "hive.exec.submit.local.task.via.child": "false",
    "hive.tez.exec.inplace.progress": "false",
    "hive.scheduled.queries.executor.enabled": "false",
    "hive.metastore.event.db.notification.api.auth": "false",
    "hive.notification.event.poll.interval": "0",
    "hive.server2.webui.port": "-1",
    "hive.server2.max.start.attempts": "1",
    "hive.server2.thrift.bind.host": LOOPBACK,
}
_FOLDERS = {
    "hive.metastore.warehouse.dir": "warehouse",
    "hive.exec.scratchdir": "scratch/exec",
    "hive.exec.local.scratchdir": "scratch/local",
    "hive.query.results.cache.directory": "scratch/results",
    "hadoop.tmp.dir": "scratch/hadoop",
    "tez.staging-dir": "scratch/tez",
}
_FOLDERS_MADE_FIRST = {
    "tez.local.cache.root.folder": "scratch/tez-cache",
    "hive.jar.directory": "scratch/jars",
    "hive.user.install.directory": "scratch/install",
}


def launch(folder: Path, port: int, settings: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The command and the extra environment of a server that keeps its data in `folder`."""
    executable, library = java(), server_jars()
    for name in ("conf", "lib", *_FOLDERS_MADE_FIRST.values()):
        (folder / name).mkdir(parents=True, exist_ok=True)
    if not (folder / "metastore").exists():
        create_metastore(executable, library, folder)
    site = {
        **_SETTINGS,
        **password_check.SETTINGS,
        **{key: str(folder / name) for key, name in (_FOLDERS | _FOLDERS_MADE_FIRST).items()},
        "javax.jdo.option.ConnectionURL": "jdbc:derby:metastore",
        "hive.server2.thrift.port": str(port),
        **settings,
    }
    write_site(folder / "conf" / "hive-site.xml", site)
    check = password_check.classes(
        executable, password_check.newer_janino(), next(library.glob("hive-service-[0-9]*.jar"))
    )
    # hive-exec bundles its own versions of some libraries, so it comes before the other jars.
    hive_exec = next(library.glob("hive-exec-*.jar"))
    classpath = [folder / "conf", _job_jar(hive_exec), hive_exec, library / "*", folder / "lib" / "*", check]
    command = [executable, "-Xmx4g", *ENGINE_OPTIONS]
    command += [f"-Dhive.log.dir={folder / 'logs'}", *(f"--add-opens={name}=ALL-UNNAMED" for name in _OPENED_PACKAGES)]
    command += ["-cp", os.pathsep.join(map(str, classpath)), "org.apache.hive.service.server.HiveServer2"]
    return command, {}


def _job_jar(hive_exec: Path) -> Path:
    """Tez copies the jar that holds DagUtils for every job. Its tasks run in the server, so one class saves 80 MB."""

    def build(jar: Path) -> None:
        with ZipFile(hive_exec) as whole, ZipFile(jar, "w") as small:
            small.writestr(_DAG_UTILS, whole.read(_DAG_UTILS))

    return programs.built_once(f"job-{hive_exec.name}", build)


def create_metastore(executable: str, library: Path, folder: Path, version: str = "4.0.0") -> None:
    """With the Derby in `library`, and the schema of that version of Hive."""
    name = f"/hive-schema-{version}.derby.sql"
    with tarfile.open(next(server_jars().glob("*-bin.tar.gz"))) as archive:
        schema = archive.extractfile(next(member for member in archive if member.name.endswith(name)))
        assert schema
        script = schema.read().decode()
    # Built aside and renamed, so that an interrupted start leaves no half-made metastore.
    shutil.rmtree(folder / "metastore.new", ignore_errors=True)
    command = [executable, "-Dij.database=jdbc:derby:metastore.new;create=true", "-Dderby.system.durability=test"]
    command += ["-cp", os.pathsep.join(map(str, library.glob("derby*.jar"))), "org.apache.derby.tools.ij"]
    programs.run(command, "Hive's metastore could not be created", script, cwd=folder)
    (folder / "metastore.new").rename(folder / "metastore")


def write_site(file: Path, settings: Mapping[str, str]) -> None:
    root = ElementTree.Element("configuration")
    for name, value in settings.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = value
    ElementTree.ElementTree(root).write(file, encoding="utf-8")
