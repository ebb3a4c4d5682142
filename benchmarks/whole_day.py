"""Times a scorer's whole day against a hand-written job: `python benchmarks/whole_day.py --help`.

LEADHIVE_ENGINE chooses the engine.
"""

import argparse
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from day import leads, peer
from harness import project_on_fresh_engine, seconds
from scoring.spark_session import arrow_session

if TYPE_CHECKING:
    from leadhive.warehouse.session import Warehouse

FIRST_DAY, TABLE = date(2022, 6, 1), "leadhive.leads"
FEATURES = {**dict.fromkeys(leads.NUMBERS, "number"), **dict.fromkeys(leads.CATEGORIES, "category")}
SCORER = {"source": "leads", "label": "won", "features": FEATURES, "retrain_every": 365}
CONFIG = {
    "start_date": FIRST_DAY,
    "sources": {"leads": {"table": TABLE, "holds": "daily", "id": "id", "day": "p_date"}},
    "scorers": {"bench": SCORER},
}


class Profile(logging.Handler):
    """Adds up a day's seconds by task and template, from the session's log."""

    def __init__(self) -> None:
        super().__init__()
        self.task, self.statements, self.spent = "", 0, Counter()
        self._running = ("", 0.0)

    def start_task(self, name: str) -> None:
        self.task = name.partition(".")[2]
        log = logging.getLogger("leadhive.warehouse.session")
        log.handlers, log.propagate = [self], False
        log.setLevel(logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        if record.msg.startswith("Running"):
            self._running = (f"{self.task}: {record.args[0]}", time.perf_counter())
            self.statements += 1
        elif record.msg.startswith("Done"):
            self.spent[self._running[0]] += time.perf_counter() - self._running[1]


def create_source(warehouse: "Warehouse", files: Path, days: list[date]) -> None:
    """Every day reads the same files."""
    columns = ", ".join(f"{name} {type_}" for name, type_ in leads.COLUMNS.items())
    warehouse.execute("CREATE DATABASE IF NOT EXISTS leadhive")
    warehouse.execute(f"CREATE TABLE {TABLE} ({columns}) PARTITIONED BY (p_date STRING) STORED AS PARQUET")
    for day in days:
        warehouse.execute(f"ALTER TABLE {TABLE} ADD PARTITION (p_date='{day}') LOCATION '{files.as_uri()}'")


@contextmanager
def peer_job(warehouse: "Warehouse", version: Path, files: Path) -> Iterator[Callable[[], object]]:
    """It leaves its rows in the table leadhive.peer."""
    out, result = files.with_name("peer"), ", ".join(f"{name} {type_}" for name, type_ in peer.RESULT.items())
    warehouse.execute(f"CREATE EXTERNAL TABLE leadhive.peer ({result}) STORED AS PARQUET LOCATION '{out.as_uri()}'")
    if warehouse.dialect.name == "spark":
        with arrow_session() as spark:
            spark.sparkContext.addPyFile(peer.__file__)

            def score(batches: Iterator) -> Iterator:
                # Spark's workers have the file as `peer`, and not as `day.peer`.
                return __import__("peer").graded(version, batches)

            yield lambda: spark.read.parquet(str(files)).mapInArrow(score, result).write.parquet(str(out), "overwrite")
    else:
        columns = ", ".join(each["feature"] for each in peer.recipe_in(version)["inputs"])
        yield partial(
            warehouse.execute,
            f"INSERT OVERWRITE TABLE leadhive.peer SELECT TRANSFORM(id, {columns}) "
            f"USING 'python3 {peer.__file__} {version}' AS ({result}) FROM {TABLE} WHERE p_date = '{FIRST_DAY}'",
        )


def refuse_other_results(warehouse: "Warehouse", day: date, rows: int) -> None:
    (found,) = warehouse.fetch(
        "SELECT COUNT(*) AS leads, MAX(ABS(ours.probability - peer.probability)) AS difference "
        f"FROM leadhive.bench_grade AS ours JOIN leadhive.peer AS peer ON peer.id = ours.id WHERE p_date = '{day}'"
    )
    if found["leads"] != rows or found["difference"] > 1e-5:
        raise SystemExit(f"The peer's results are not ours: {found}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--backends", nargs="+", choices=["udf", "sql", "transform"], default=["udf", "sql"])
    parser.add_argument("--days", type=int, default=2, help="for each backend and the peer; the last one counts")
    parser.add_argument("--profile", type=int, default=0, metavar="N", help="print the N slowest kinds of statement")
    options = parser.parse_args()
    days = [FIRST_DAY + timedelta(days=offset) for offset in range(1 + options.days * len(options.backends))]
    with project_on_fresh_engine(**CONFIG) as (project, folder):
        from leadhive.local.runner import Runner
        from leadhive.warehouse.run import connect

        files, warehouse, waiting = folder / "leads", connect(project), iter(days)
        leads.write(files, options.rows)
        create_source(warehouse, files, days)
        print(f"{warehouse.dialect.name}, {options.rows:,} leads", flush=True)

        def run_day(backend: str, title: str) -> float:
            config = CONFIG | {"scorers": {"bench": SCORER | {"scoring": backend}}}
            (folder / "leadhive.yml").write_text(yaml.safe_dump(config, sort_keys=False))
            profile = Profile()
            taken = seconds(partial(Runner(on_task=profile.start_task).run, "bench", next(waiting)))
            print(f"{title}: {taken:.1f} s, {profile.statements} statements", flush=True)
            for name, spent in profile.spent.most_common(options.profile):
                print(f"{spent:9.1f}  {name[:150]}", flush=True)
            return taken

        run_day(options.backends[0], f"Training day with {options.backends[0]}")
        warm = {name: [run_day(name, name) for _ in range(options.days)][-1] for name in options.backends}
        (metadata,) = folder.rglob("metadata.json")
        with peer_job(warehouse, metadata.parent, files) as job:
            by_peer = [seconds(job) for _ in range(options.days)]
        print(f"peer: {', '.join(f'{each:.1f} s' for each in by_peer)}")
        refuse_other_results(warehouse, days[-1], options.rows)
        for name, taken in warm.items():
            print(f"{name} / peer: {taken / by_peer[-1]:.2f}")


if __name__ == "__main__":
    main()
