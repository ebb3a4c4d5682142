"""`leadhive score` on Bank Marketing, from a cold start, against an earlier revision. The two take turns.

Usage: LEADHIVE_DATASETS=FOLDER python benchmarks/score_file.py [REVISION]
"""

import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from day.command import CHECKOUT, checked_out, timed


def main(revision: str = "6aadea2") -> None:
    file = Path(os.environ["LEADHIVE_DATASETS"], "bank_marketing", "bank-full.csv")
    with tempfile.TemporaryDirectory(prefix="leadhive-benchmark-") as folder:
        sides = CHECKOUT, checked_out(revision, Path(folder, "earlier"))

        def score(code: Path, turn: int) -> float:
            os.environ["LEADHIVE_HOME"] = str(home := Path(folder, f"{code.name}_{turn}"))
            return timed("score", file, "--label", "y", "--exclude", "duration", "--out", home / "o.csv", code=code)[0]

        now, before = zip(*([score(code, turn) for code in sides] for turn in range(3)), strict=True)
    # By the clock alone: no process waits for the engine, so none is told its CPU time.
    for name, times in {"Now": now, revision: before}.items():
        print(f"{name}: {median(times):.1f} s ({min(times):.1f} to {max(times):.1f})")
    print(f"Ratio {median(now) / median(before):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
