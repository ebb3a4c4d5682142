"""Runs the `leadhive` command in a process of its own, from this checkout or from an earlier commit."""

import os
import subprocess
import sys
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def checked_out(commit: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    # Or only the earlier commit would pay for compiling its Python.
    subprocess.run([sys.executable, "-m", "compileall", "-q", "include"], cwd=folder, check=True)
    return folder


def timed(*arguments: object, code: Path = CHECKOUT) -> tuple[float, str]:
    """The seconds that it took, and what it printed."""
    command = [Path(sys.executable).with_name("leadhive"), *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if name != "AIRFLOW_HOME"}
    started = time.perf_counter()
    done = subprocess.run(
        command, env=environment | {"PYTHONPATH": str(code / "include")}, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - started, done.stdout
