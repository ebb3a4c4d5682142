"""Times a training day and `leadhive score` against the first release, each on a fresh server.

Usage: LEADHIVE_DATASETS=FOLDER python benchmarks/first_release.py [training] [score]
LEADHIVE_ENGINE chooses the engine.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from day import leads
from day.command import CHECKOUT, checked_out, timed
from harness import project_on_fresh_engine

FIRST_RELEASE = "75e875d"
ROWS = 1_000_000


def training(code: Path, folder: Path) -> tuple[float, float]:
    """With the YAML that each one's `leadhive init` writes."""
    files, scorer = folder / "leads", {"scoring": "auto"} if code == CHECKOUT else {}
    if not files.exists():
        leads.write(files, ROWS)
    with project_on_fresh_engine(**leads.config(**scorer)) as (project, _):
        from leadhive.warehouse.run import connect

        with connect(project) as warehouse:
            leads.create_source(warehouse, files, [leads.FIRST_DAY])
        taken, printed = timed("run", "bench", "--day", leads.FIRST_DAY, code=code)
    return taken, float(re.findall(r'"auc": ([\d.]+)', printed)[0])


def score(code: Path, folder: Path) -> tuple[float, float]:
    """The command starts its own server."""
    for name in ("LEADHIVE_CONFIG", "AIRFLOW_CONN_HIVESERVER2_DEFAULT"):
        os.environ.pop(name, None)
    os.environ["LEADHIVE_HOME"] = tempfile.mkdtemp(dir=folder)
    file = Path(os.environ["LEADHIVE_DATASETS"], "bank_marketing", "bank-full.csv")
    taken, printed = timed(
        "score", file, "--label", "y", "--exclude", "duration", "--out", folder / "out.csv", code=code
    )
    return taken, float(re.findall(r"AUC ([\d.]+)", printed)[0])


def main(jobs: list[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="leadhive-benchmark-") as name:
        folder = Path(name)
        first = checked_out(FIRST_RELEASE, folder / "first")
        for job in jobs:
            work = {"training": training, "score": score}[job]
            (before, old_auc), (now, new_auc) = work(first, folder), work(CHECKOUT, folder)
            print(f"{job}: {before:.1f} s then and {now:.1f} s now, a ratio of {now / before:.2f}")
            print(f"{job}: a held-out AUC of {old_auc:.4f} then and {new_auc:.4f} now", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["training", "score"])
