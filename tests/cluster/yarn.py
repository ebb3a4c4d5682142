"""Apache Hive as a company runs it: on Tez, YARN and HDFS, on Java 8."""

import json
import os
import sys
from pathlib import Path

import fsspec

from leadhive.local.hive import create_metastore, write_site
from leadhive.local.processes import LOOPBACK, Service, free_port, is_listening
from tests.cluster import downloads

ADMIN, LOGIN = "dba", "growth"
# Most of the time goes into starting JVMs.
_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xverify:none", "-Dfile.encoding=UTF-8", "-Duser.timezone=UTC"]
_SECURITY = "org.apache.hadoop.hive.ql.security"
# Beside strict queries: grants, a list of the settings that may be changed, and transactional tables.
GUARDS = {
    "hive.security.authorization.enabled": "true",
    "hive.security.authorization.manager": f"{_SECURITY}.authorization.plugin.sqlstd.SQLStdHiveAuthorizerFactory",
    "hive.security.authenticator.manager": f"{_SECURITY}.SessionStateUserAuthenticator",
    "hive.users.in.admin.role": ADMIN,
    "hive.support.concurrency": "true",
    "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
    "hive.create.as.acid": "true",
    "hive.strict.managed.tables": "true",
}
# Each daemon's class, and the port that says it is up.
_DAEMONS = {
    "namenode": ("hdfs.server.namenode.NameNode", "rpc"),
    "resourcemanager": ("yarn.server.resourcemanager.ResourceManager", "yarn"),
    "datanode": ("hdfs.server.datanode.DataNode", "data"),
    "nodemanager": ("yarn.server.nodemanager.NodeManager", "localizer"),
}
# Hadoop's defaults. The tests have a network namespace of their own, and one cluster runs at a time.
PORTS = {"rpc": 8020, "webhdfs": 9870, "data": 9866, "yarn": 8032, "localizer": 8040, "metastore": 9083}
HDFS = f"hdfs://{LOOPBACK}:{PORTS['rpc']}"


class Cluster:
    """Can stand in for an embedded engine."""

    name = "hive"

    def __init__(self, version, home, guards):
        self.version, self.folder, self.guards = version, Path(home), guards
        self.service, self.metastore = Service("hiveserver2", self.folder), Service("metastore", self.folder)
        self.daemons = {name: Service(name, self.folder) for name in _DAEMONS}

    @property
    def is_running(self):
        return self.service.process() is not None

    @property
    def connection(self):
        return self.connection_of(LOGIN)

    def connection_of(self, login, **extra):
        address = {"host": LOOPBACK, "port": self.service.port}
        return json.dumps({"conn_type": "hiveserver2", **address, "login": login, "extra": extra})

    @property
    def files(self):
        """HDFS, as its superuser."""
        return fsspec.filesystem("webhdfs", host=LOOPBACK, port=PORTS["webhdfs"], user="hdfs")

    def start(self, settings, for_small_data):
        java, library, conf = str(downloads.java_8()), downloads.hive_jars(self.version), self.folder / "conf"
        hive_path = [str(conf), str(library / f"hive-exec-{self.version}.jar"), str(library / "*")]
        hadoop_path = f"{conf}:{downloads.hadoop_jars(self.version)}/*"
        # The daemons want the folders of their web pages, which Maven's jars lack.
        for name in ("hdfs", "datanode", "static"):
            (conf / "webapps" / name).mkdir(parents=True, exist_ok=True)
        (conf / "log4j.properties").write_text(Path(__file__).with_name("log4j.properties").read_text())
        port = free_port()
        for site, values in self._sites(hive_path, port, settings | self.guards).items():
            write_site(conf / f"{site}-site.xml", {key: str(value) for key, value in values.items()})
        environment = os.environ | {
            "JAVA_HOME": str(Path(java).resolve().parents[1]),
            "HADOOP_HOME": str(self.folder),
            "HADOOP_USER_NAME": "hdfs",
            # For TRANSFORM, which needs a Python with XGBoost on each node.
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }

        def run(service, main, *arguments):
            command = [java, "-Xmx512m", *_JVM, "-cp", hadoop_path, f"org.apache.hadoop.{main}", *arguments]
            service.start(command, environment, self.folder)

        if not (self.folder / "metastore").exists():
            formatting = Service("format", self.folder)
            run(formatting, _DAEMONS["namenode"][0], "-format", "-force")
            create_metastore(java, library, self.folder, "3.1.0" if self.version.startswith("3") else "4.0.0")
            formatting.wait_until(lambda: not formatting.process())
        for name, (main, _) in _DAEMONS.items():
            run(self.daemons[name], main)
        for name, (_, purpose) in _DAEMONS.items():
            self.daemons[name].wait_until(lambda purpose=purpose: is_listening(PORTS[purpose]))
        command = [java, "-Xmx3g", *_JVM, f"-Dhive.log.dir={self.folder / 'logs'}", "-cp", ":".join(hive_path)]
        self.metastore.start([*command, "org.apache.hadoop.hive.metastore.HiveMetaStore"], environment, self.folder)
        self.metastore.wait_until(lambda: is_listening(PORTS["metastore"]))
        self.service.start([*command, "org.apache.hive.service.server.HiveServer2"], environment, self.folder, port)

    def wait(self):
        self.service.wait_until(lambda: is_listening(self.service.port))

    def stop(self):
        for service in (self.service, self.metastore, *reversed(self.daemons.values())):
            # Nothing is kept, and Hadoop's orderly ways of stopping are slow.
            if process := service.process():
                for member in (*process.children(recursive=True), process):
                    member.kill()
            service.stop()

    def containers(self):
        """The JVMs that run Tez's tasks."""
        found = self.daemons["nodemanager"].process().children(recursive=True)
        return [each for each in found if each.name() == "java" and any("TezChild" in word for word in each.cmdline())]

    def jobs(self):
        """How many Tez has started: each gets a log of its own."""
        return len([file for file in (self.folder / "logs").rglob("syslog_dag_*") if "post" not in file.name])

    def _sites(self, hive_path, port, settings):
        jvm = " ".join(_JVM)
        return {
            "core": {
                "fs.defaultFS": HDFS,
                "hadoop.tmp.dir": self.folder / "data",
                **{f"hadoop.proxyuser.hdfs.{key}": "*" for key in ("hosts", "users")},
            },
            "hdfs": {
                "dfs.replication": 1,
                "dfs.namenode.safemode.extension": 0,
                "dfs.namenode.datanode.registration.ip-hostname-check": "false",
                "dfs.datanode.hostname": LOOPBACK,
            },
            "mapred": {"mapreduce.framework.name": "yarn"},
            "yarn": {
                "yarn.resourcemanager.hostname": LOOPBACK,
                "yarn.nodemanager.hostname": LOOPBACK,
                "yarn.resourcemanager.scheduler.class": (
                    "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler"
                ),
                "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
                "yarn.nodemanager.env-whitelist": "JAVA_HOME,HADOOP_HOME,PATH",
                "yarn.nodemanager.aux-services": "mapreduce_shuffle",
                "yarn.nodemanager.resource.memory-mb": 5120,
                "yarn.nodemanager.log-dirs": self.folder / "logs" / "containers",
                "yarn.application.classpath": ",".join(hive_path),
                **{f"yarn.nodemanager.{check}": "false" for check in ("vmem-check-enabled", "pmem-check-enabled")},
                "yarn.nodemanager.disk-health-checker.enable": "false",
            },
            "tez": {
                "tez.ignore.lib.uris": "true",
                "tez.use.cluster.hadoop-libs": "true",
                "tez.am.resource.memory.mb": 1024,
                "tez.am.launch.cmd-opts": jvm,
                "tez.am.tez-ui.webservice.enable": "false",
                "tez.am.session.min.held-containers": 1,
                "tez.session.am.dag.submit.timeout.secs": 3600,
                # So that a lost container fails its statement at once.
                "tez.am.task.max.failed.attempts": 1,
                "tez.dag.recovery.enabled": "false",
                "tez.runtime.io.sort.mb": 50,
            },
            "hive": {
                "javax.jdo.option.ConnectionURL": "jdbc:derby:metastore",
                "hive.metastore.uris": f"thrift://{LOOPBACK}:{PORTS['metastore']}",
                "hive.metastore.client.socket.timeout": "20s",
                "hive.server2.thrift.port": port,
                "hive.server2.webui.port": -1,
                "hive.server2.max.start.attempts": 1,
                "hive.server2.enable.doAs": "false",
                "hive.execution.engine": "tez",
                "hive.tez.container.size": 1024,
                "hive.tez.java.opts": f"-Xmx800m {jvm}",
                # One YARN application serves every session, which spares each the 20 s of starting its own.
                "hive.server2.tez.initialize.default.sessions": "true",
                "hive.server2.tez.default.queues": "default",
                "hive.exec.local.scratchdir": self.folder / "scratch",
                "hive.async.log.enabled": "false",
                "hive.scheduled.queries.executor.enabled": "false",
                "hive.metastore.schema.verification": str(not self.version.startswith("3")).lower(),
                "hive.metastore.event.db.notification.api.auth": "false",
                "hive.notification.event.poll.interval": 0,
                **settings,
            },
        }
