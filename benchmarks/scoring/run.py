"""Times the backends and their peers on a fresh server: `python benchmarks/scoring/run.py --help`."""

import argparse
import logging
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import peers
import psutil
import workload
import xgboost
from scipy.special import expit
from spark_session import arrow_session

from leadhive.backends import Explained, margins, reasons
from leadhive.compiler import read_model, to_sql
from leadhive.local.engine import LAUNCHERS, Engine
from leadhive.warehouse.session import Warehouse
from leadhive.warehouse.storage import at

FORMS = ["limit", "udf", "sql", "transform", "arrow", "reasons", "compiled", "usual", "tuned"]
CHECKED_ROWS = 2000
# Each is the time of the first form over that of the second.
RATIOS = [
    ("udf", "limit"),
    ("udf", "arrow"),
    ("udf", "transform"),
    ("sql", "transform"),
    ("usual", "sql"),
    ("usual", "compiled"),
    ("tuned", "sql"),
    ("reasons", "sql"),
]


@dataclass
class Bench:
    folder: Path
    booster: xgboost.Booster
    # A form runs twice, and then again until it has taken this long in all.
    patience: float
    MOST_RUNS = 12

    def measure(self, form: str, rows: int) -> float:
        """Prints a line, and returns the warm time."""
        if form == "arrow":
            with arrow_session() as spark:
                source, out = self.folder / f"rows_{rows}", self.folder / "arrow"
                seconds = self._repeat(lambda: peers.map_in_arrow(spark, self._file, source, out))
            notes = ""
        else:
            with Warehouse("hiveserver2_default", "default") as warehouse:
                written, memory = [], []

                def once() -> None:
                    written.append(warehouse.scratch(self._query(warehouse, form, f"rows_{rows}")))
                    memory.append(psutil.Process().memory_info().rss)

                seconds = self._repeat(once)
                notes = f"client {max(memory) / 2**20:.0f} MiB"
                if form not in ("limit", "reasons"):
                    notes += f", {self._errors(warehouse, written[-1], rows)}"
        # The JVM goes on compiling for several runs, so the later half counts.
        warm = statistics.median(seconds[len(seconds) // 2 :])
        print(f"{form:10}{rows:>12,}{seconds[0]:>9.2f}{warm:>9.2f}{len(seconds):>6}  {notes}", flush=True)
        return warm

    @cached_property
    def _file(self) -> bytes:
        return bytes(self.booster.save_raw("json"))

    def _query(self, warehouse: Warehouse, form: str, table: str) -> str:
        if form == "limit":
            return peers.no_model(table)
        if form == "compiled":
            select = to_sql(read_model(self._file), table, "id", margins=True)
            return f"SELECT id, prediction AS margin FROM ({select}) AS compiled"
        if form == "tuned":
            warehouse.tune(warehouse.dialect.model_settings)
        if form in ("usual", "tuned"):
            return peers.usual_recipe(self.booster, table, "D" if form == "tuned" else "")
        if form == "reasons":
            return reasons(warehouse, self._file, table, [Explained(name, (name,), name) for name in workload.FEATURES])
        return margins(warehouse, self._file, table, keep=["id"], backend=form, storage=at(str(self.folder / "shared")))

    def _repeat(self, run: Callable[[], None]) -> list[float]:
        seconds: list[float] = []
        while len(seconds) < 2 or (sum(seconds) < self.patience and len(seconds) < self.MOST_RUNS):
            started = time.perf_counter()
            run()
            seconds.append(time.perf_counter() - started)
        return seconds

    def _errors(self, warehouse: Warehouse, table: str, rows: int) -> str:
        found = warehouse.fetch(f"SELECT id, margin FROM {table} WHERE CAST(id AS INT) < {CHECKED_ROWS}")
        scored = expit([float(row["margin"]) for row in sorted(found, key=lambda row: int(row["id"]))])
        errors = np.abs(scored - self.booster.inplace_predict(workload.features(0)[: min(rows, CHECKED_ROWS)]))
        return f"largest error {errors.max():.0e}, {np.mean(errors > 1e-5):.0%} of rows wrong"


def create_table(folder: Path, rows: int) -> None:
    workload.write(folder / f"rows_{rows}", rows)
    columns = ", ".join(f"{name} DOUBLE" for name in workload.FEATURES)
    location = (folder / f"rows_{rows}").as_uri()
    with Warehouse("hiveserver2_default", "default") as warehouse:
        table = f"rows_{rows} (id STRING, {columns})"
        warehouse.execute(f"CREATE EXTERNAL TABLE {table} STORED AS PARQUET LOCATION '{location}'")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=LAUNCHERS, default="spark")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS, help="docs/compiler.md explains them")
    parser.add_argument("--tenfold", nargs="*", choices=FORMS, default=FORMS[:3], help="also run on ten times the rows")
    parser.add_argument("--patience", type=float, default=22, help="seconds after which a form is not run again")
    options = parser.parse_args()
    logging.disable(logging.INFO)
    forms = [form for form in options.forms if form != "arrow" or options.engine == "spark"]
    tenfold = [form for form in options.tenfold if form in forms]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        engine = Engine(options.engine, folder)
        engine.start()
        try:
            bench = Bench(folder, workload.train(options.trees), options.patience)
            engine.wait()
            os.environ["AIRFLOW_CONN_HIVESERVER2_DEFAULT"] = engine.connection
            for rows in [options.rows, 10 * options.rows][: 1 + bool(tenfold)]:
                create_table(folder, rows)
            print(f"{options.engine:10}{'rows':>12}{'cold s':>9}{'warm s':>9}{'runs':>6}")
            # Warms the server up. Otherwise the first form, the limit, would look slow and flatter the others.
            bench.measure("limit", options.rows)
            warm = {}
            for form in forms:
                warm[form] = bench.measure(form, options.rows)
                if form in tenfold:
                    warm[f"{form} x10"] = bench.measure(form, 10 * options.rows)
        finally:
            engine.stop()
    for first, second in [*RATIOS, *((f"{form} x10", form) for form in tenfold)]:
        if first in warm and second in warm:
            print(f"{first} / {second}: {warm[first] / warm[second]:.2f}")


if __name__ == "__main__":
    main()
