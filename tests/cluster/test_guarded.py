"""Hive 3.1 and 4 on YARN and HDFS, with strict queries, transactional tables and authorization all on."""

import io
import json
import secrets
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from leadhive.local.runner import Runner
from leadhive.scoring import featurizing, verification
from leadhive.templating.types import Column
from leadhive.warehouse import storage
from leadhive.warehouse.loading import load
from leadhive.warehouse.publishing import publish_rows
from leadhive.warehouse.session import Warehouse
from leadhive.warehouse.tables import Table, ensure
from tests.cluster import servers, trino
from tests.cluster.yarn import ADMIN, HDFS, LOGIN, PORTS
from tests.support import manual, needs
from tests.support.command import leadhive
from tests.support.leads import by_day, config, leads
from tests.support.team import Team, june, write_config

KINDS = ("artifacts", "staging", "uploads", "exports")
COMPARED = ["scoring_grade", "scoring_gradecount", "scoring_top", "scoring_drift", "user_tags_base", "user_profile"]
COMPARED += ["tag_catalog", "tag_values", "tag_cut_points", "audience_hot", "correlation"]
WAREHOUSE = "/user/hive/warehouse"
on_hive_3 = pytest.mark.parametrize("cluster", [servers.param("guarded3")], indirect=True, scope="module")


@pytest.fixture(scope="module", params=list(map(servers.param, servers.GUARDED)))
def cluster(request, engines):
    cluster = engines(request.param)
    cluster.files.mkdir(f"/teams/{LOGIN}")
    cluster.files.chown(f"/teams/{LOGIN}", LOGIN)
    with (
        connected(cluster.connection_of(ADMIN, role="admin")),
        Warehouse("hiveserver2_default", "default") as session,
        session.in_role(),
    ):
        if "admin" not in str(session.fetch(f"SHOW ROLE GRANT USER {LOGIN}")):
            session.execute(f"GRANT admin TO USER {LOGIN}")
    return cluster


@contextmanager
def connected(connection, **variables):
    web = {"conn_type": "webhdfs", "host": "127.0.0.1", "port": PORTS["webhdfs"], "login": LOGIN}
    variables |= {"AIRFLOW_CONN_HIVESERVER2_DEFAULT": connection, "AIRFLOW_CONN_WEBHDFS_DEFAULT": json.dumps(web)}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, str(value))
        yield


def on_hdfs():
    return {kind: f"{HDFS}/teams/{LOGIN}/{kind}" for kind in KINDS}


class Day:
    """A day of every batch DAG on one server."""

    def __init__(self, connection, database, folder, **storage_keys):
        self.connection, self.database, self.folder = connection, database, folder
        self.settings = config(f"{database}.leads", {"user": "user_id"}, scoring="udf", reasons=["A"]) | storage_keys
        self.settings["sources"] |= {
            "users": {"table": f"{database}.users", "holds": "static", "id": "id"},
            "orders": {"table": f"{database}.orders", "holds": "events", "id": "id", "day": "p_date"},
        }
        self.settings["population"] = "users"
        self.settings["tags"] = {
            "city": {"kind": "attribute", "source": "users", "of": "city"},
            "spent": {"kind": "statistic", "source": "orders", "aggregate": "sum", "of": "amount", "window": 2},
            "spender": {"kind": "rule", "quantiles": 3, "of": "spent"},
            "survey": {"kind": "imported"},
            "hot": {"kind": "rule", "when": "scoring.grade = 'A' AND survey"},
        }

    @contextmanager
    def team(self, **changes):
        variables = {"LEADHIVE_HOME": self.folder, "LEADHIVE_CONFIG": self.folder / "config"}
        with connected(self.connection, **variables), Warehouse("hiveserver2_default", self.database) as session:
            team = Team(session, self.folder / "config")
            team.configure(**self.settings, **changes)
            yield team

    def run(self):
        users = [f"u{number}" for number in range(300)]
        orders = pd.DataFrame({"id": users[:200], "amount": [number / 8 for number in range(200)]})
        sources = {
            "leads": by_day({june(1): leads().assign(user_id=users * 2)}),
            "users": pa.table({"id": users, "city": ["Oslo", "北京", None] * 100}),
            "orders": by_day({june(1): orders, june(2): orders[:50]}),
        }
        with self.team() as team:
            for name, rows in sources.items():
                rows = rows.cast(
                    pa.schema(f.with_type(pa.string()) if "string" in str(f.type) else f for f in rows.schema)
                )
                days = "p_date" if "p_date" in rows.column_names else None
                load(team.on(june(1)), name, rows.schema, rows.to_batches(), len(rows), day_column=days)
            ids = "".join(f"u{number * 2}\n" for number in range(100_000))
            (storage.location(team.project, "uploads") / "ids.txt").write_bytes(ids.encode())
            self.imported = team.run("import_tag", june(1), tag="survey", file="ids.txt")["import_ids"]
            team.run("user_tags", june(1))
            version = team.run("scoring", june(1))["train"]["model_version"]
            team.run("user_profile", june(1))
            team.run("manage_model", june(1), action="promote", version=version)
            team.run("correlation", june(1), table="leads")
            hot = {"name": "hot", "filter": [{"tag": "hot", "op": "=", "value": True}], "columns": ["city", "spent"]}
            team.run("export_audience", june(1), format="table", **hot)
            exported = storage.location(team.project, "exports") / team.project.database / f"hot_{june(1)}.csv"
            exported.write_whole(io.BytesIO(b"to be replaced"))
            team.run("export_audience", june(1), **hot)
            self.export = exported.read_bytes()
            self.rows = {table: team.rows(table, june(1)) for table in COMPARED}
        return self


@pytest.fixture(scope="module")
def database():
    return f"growth_{secrets.token_hex(3)}"


@pytest.fixture(scope="module")
def embedded(engines, database, tmp_path_factory):
    return Day(engines("spark").connection, database, tmp_path_factory.mktemp("embedded")).run()


@pytest.fixture(scope="module")
def day(cluster, database, tmp_path_factory):
    connection = cluster.connection_of(LOGIN, role="admin")
    return Day(connection, database, tmp_path_factory.mktemp("on_yarn"), **on_hdfs()).run()


def test_a_day_of_every_batch_dag_gives_the_embedded_engines_rows(day, embedded):
    assert (
        day.imported
        == embedded.imported
        == {"rows_read": 100_000, "ids": 100_000, "duplicates": 0, "unmatched": 99_850}
    )
    assert day.export == embedded.export
    for table in COMPARED:
        assert day.rows[table], table
        assert day.rows[table] == [pytest.approx(row, abs=1e-12) for row in embedded.rows[table]], table


@pytest.mark.parametrize(("source", "most"), [({"created": "since"}, 11), ({}, 12)], ids=["dated", "undated"])
def test_a_day_without_training_starts_few_jobs_in_few_applications(cluster, tmp_path, monkeypatch, source, most):
    """This cluster lends all sessions one application. Elsewhere, each task that starts a job gets its own."""
    monkeypatch.setattr(featurizing, "SAMPLED_LEADS", 300)
    monkeypatch.setattr(verification, "VERIFIED_ROWS", 100)
    database, started = f"lean_{secrets.token_hex(3)}", {}
    day = Day(cluster.connection_of(LOGIN, role="admin"), database, tmp_path, **on_hdfs())
    day.settings |= config(f"{database}.leads", source, scoring="auto", reasons=["A", "B"])
    day.settings |= {"tags": {}, "population": None}
    rows = by_day({june(day): leads(seed=day).assign(since="2022-05-01") for day in (1, 2)})
    rows = rows.cast(pa.schema(f.with_type(pa.string()) if "string" in str(f.type) else f for f in rows.schema))
    with day.team() as team:
        load(team.on(june(1)), "leads", rows.schema, rows.to_batches(), len(rows), day_column="p_date")
        team.run("scoring", june(1))
        results = Runner(on_task=lambda task: started.update({task: cluster.jobs()})).run("scoring", june(2))
        total = cluster.jobs()
        assert any(changes and ": " in changes for (changes,) in team.values("scoring_grade", june(2), "changes"))
    jobs = dict(zip(started, np.diff([*started.values(), total]).tolist(), strict=True))
    print(jobs)
    assert results["predict"]["backend"] == "udf"
    assert jobs["scoring.predict"] > 0
    assert sum(jobs.values()) <= most, jobs
    assert sum(map(bool, jobs.values())) <= 5, jobs


@on_hive_3
@pytest.mark.cluster(fetch=[trino.installed])
def test_trino_reads_the_latest_published_grades(cluster, day, tmp_path):
    query = manual.example("results.md", "$partitions").replace("leadhive.", f"{day.database}.")
    with day.team() as team, trino.trino(tmp_path) as rows_of:
        # A later day that a run has begun to write, and not published.
        team.warehouse.execute(
            f"ALTER TABLE {day.database}.scoring_grade ADD IF NOT EXISTS PARTITION (p_date='{june(2)}')"
        )
        found = rows_of(query.replace("lead_scoring", "scoring"))
    assert sorted(found) == [[row["id"], row["grade"], row["probability"]] for row in day.rows["scoring_grade"]]


@pytest.mark.template("warehouse/set_role.sql")
def test_retention_leaves_no_file_of_a_dropped_day(cluster, day):
    def tables_with_files_of(part):
        files = cluster.files.find(f"{WAREHOUSE}/{day.database}.db")
        return {file.split("/")[5] for file in files if part in file}

    with day.team(retention_days=1) as team:
        team.run("user_tags", june(2))
        assert tables_with_files_of(f"p_date={june(1)}") > {*COMPARED, "scoring_featured", "scoring_predicted"}
        team.run("housekeeping", june(2))
        with team.warehouse.in_role():
            assert team.warehouse.fetch("SHOW CURRENT ROLES") == [{"role": "admin"}]
        assert team.warehouse.fetch("SHOW CURRENT ROLES") == [{"role": "public"}]
        assert len(team.rows("user_tags_base", june(2))) == 300
    # Loaded files, imports, decisions and the model in use are kept on purpose.
    kept = {"leads", "orders", "tag_imports", "scoring_decision", "scoring_model"}
    assert tables_with_files_of(f"p_date={june(1)}") == kept
    assert tables_with_files_of("scratch") == set()
    assert cluster.files.find(f"/teams/{LOGIN}/staging") == []


@on_hive_3
@pytest.mark.template("warehouse/create_like.sql", "warehouse/move_partition.sql", "warehouse/take_over_folder.sql")
def test_a_day_that_is_rerun_with_no_rows_loses_its_files(cluster, tmp_path):
    database = f"emptied_{secrets.token_hex(3)}"
    with connected(cluster.connection), Warehouse("hiveserver2_default", database) as session:
        team, table = Team(session, tmp_path), Table(f"{database}.notes", "Notes", [Column("id", "string")])
        team.configure()
        ensure(session, table)
        for day, rows in ((1, [{"id": "a"}]), (2, [{"id": "b"}]), (1, [])):
            publish_rows(team.on(june(day)), table, rows)
        assert team.values("notes", None, "*") == [("b", "2022-06-02")]
    assert [file.split("/")[-2] for file in cluster.files.find(f"{WAREHOUSE}/{database}.db")] == ["p_date=2022-06-02"]


def test_check_rehearses_a_run_and_names_what_is_missing(cluster, tmp_path):
    database = f"checked_{secrets.token_hex(3)}"

    def check(connection, status, **changes):
        settings = config(f"{database}.leads", {"holds": "static", "day": None}, scoring="udf")
        write_config(tmp_path, database=database, **settings, **(on_hdfs() | changes))
        with connected(connection):
            return leadhive("check", status=status, LEADHIVE_CONFIG=tmp_path)

    with connected(cluster.connection), Warehouse("hiveserver2_default", database) as session:
        session.execute(f"CREATE DATABASE {database}")
        session.execute(
            f"CREATE EXTERNAL TABLE {database}.leads (lead_id STRING, visits INT, channel STRING, converted INT)"
        )
    started = time.monotonic()
    assert "Score with udf: works." in check(cluster.connection_of(LOGIN, role="admin"), 0).stdout
    print(f"The check took {time.monotonic() - started:.0f} s.")
    elsewhere = {"url": f"{HDFS}/teams/{LOGIN}/staging", "on_server": f"{HDFS}/teams/other"}
    problems = check(cluster.connection, 2, staging=elsewhere, exports=f"{HDFS}/teams/other").stderr
    assert f"Airflow may not use {HDFS}/teams/other" in problems
    assert "the Hive login must own that folder" in problems
    assert "name it as `role` in the connection's extra" in problems
    assert f"must own the database {database}" in check(cluster.connection_of("stranger"), 2).stderr


@on_hive_3
def test_the_bank_gets_the_embedded_engines_grades(cluster, engines, tmp_path):
    def score(name, connection, **storage_keys):
        write_config(tmp_path / name, **storage_keys)
        arguments = ["--label", "y", "--exclude", "duration", "--out", tmp_path / f"{name}.csv"]
        with connected(connection, LEADHIVE_CONFIG=tmp_path / name):
            leadhive("score", needs.dataset("bank_marketing/bank-full.csv"), *arguments)
        return pd.read_csv(tmp_path / f"{name}.csv")

    on_yarn = score("on_yarn", cluster.connection, **on_hdfs())
    pd.testing.assert_frame_equal(on_yarn, score("embedded", engines("spark").connection), check_exact=True)
    assert [file for file in cluster.files.find(WAREHOUSE) if "leadhive_score" in file] == []
