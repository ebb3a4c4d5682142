"""What the benchmarks of whole runs share: a fresh engine, a project on it, a clock and a profile."""

import logging
import multiprocessing
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from leadhive.config.loader import load_project
from leadhive.config.project import Project
from leadhive.local.airflow import private_environment
from leadhive.local.engine import Engine, chosen_engine


@contextmanager
def project_on_fresh_engine(**config: Any) -> Iterator[tuple[Project, Path]]:
    """The project, and a folder for data. LEADHIVE_ENGINE chooses the engine."""
    with tempfile.TemporaryDirectory(prefix="leadhive-benchmark-") as name:
        folder = Path(name)
        (folder / "leadhive.yml").write_text(yaml.safe_dump(config, sort_keys=False))
        engine = Engine(chosen_engine(), folder)
        engine.start()
        try:
            os.environ.update(LEADHIVE_HOME=name, LEADHIVE_CONFIG=name)
            os.environ.update(private_environment(folder / "airflow"), AIRFLOW__LOGGING__LOGGING_LEVEL="ERROR")
            os.environ["AIRFLOW_CONN_HIVESERVER2_DEFAULT"] = engine.connection
            logging.getLogger("leadhive").setLevel(logging.ERROR)
            engine.wait()
            yield load_project(folder), folder
        finally:
            engine.stop()


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _measured(work: Callable[[], object]) -> tuple[float, float]:
    took = seconds(work)
    status = dict(line.split(":") for line in Path(f"/proc/{os.getpid()}/status").read_text().splitlines())
    return took, int(status["VmHWM"].split()[0]) * 1024 / 1e6


def apart(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work).result()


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

    def show(self, slowest: int) -> None:
        for name, spent in self.spent.most_common(slowest):
            print(f"{spent:9.1f}  {name[:150]}", flush=True)
