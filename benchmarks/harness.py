"""What the benchmarks of whole runs share: a fresh engine, a project on it, a clock and a profile."""

import logging
import multiprocessing
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil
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


class Cost(NamedTuple):
    clock: float
    # Of this process and all below it: the tasks, the engine, and a peer's workers.
    cpu: float

    def __str__(self) -> str:
        return f"{self.clock:.1f} s, {self.cpu:.1f} CPU s"


def cost(work: Callable[[], object]) -> Cost:
    def used() -> float:
        total = 0.0
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    before = used()
    return Cost(seconds(work), used() - before)


def compare(name: str, runs: Sequence[Cost], other: str, others: Sequence[Cost]) -> None:
    """Prints each side's median and range, and the ratio of the medians."""
    for unit, *sides in zip(("s", "CPU s"), zip(*runs, strict=True), zip(*others, strict=True), strict=True):
        ours, theirs = (f"{median(each):.1f} {unit} ({min(each):.1f} to {max(each):.1f})" for each in sides)
        print(f"{name}: {ours}. {other}: {theirs}. Ratio {median(sides[0]) / median(sides[1]):.2f}", flush=True)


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
        self.task, self.statements, self.spent, self.times = "", 0, Counter(), Counter()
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
            self.times[self._running[0]] += 1
            self.spent[self._running[0]] += time.perf_counter() - self._running[1]

    def show(self, slowest: int) -> None:
        for name, spent in self.spent.most_common(slowest):
            print(f"{spent:9.2f} {self.times[name]:3}x {name[:150]}")
        print(f"{self.spent.total():9.2f} in all statements\n" * bool(slowest), end="", flush=True)
