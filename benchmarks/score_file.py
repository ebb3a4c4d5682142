"""`leadhive score` on Bank Marketing, from a cold start, against an earlier revision. The two take turns.

Usage: LEADHIVE_DATASETS=FOLDER python benchmarks/score_file.py [REVISION]
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from day.command import CHECKOUT, checked_out, timed
from harness import compare, cost


def main(revision: str = "6aadea2") -> None:
    file = Path(os.environ["LEADHIVE_DATASETS"], "bank_marketing", "bank-full.csv")
    with tempfile.TemporaryDirectory(prefix="leadhive-benchmark-") as folder:
        sides = CHECKOUT, checked_out(revision, Path(folder, "earlier"))

        def score(code: Path, turn: int) -> None:
            os.environ["LEADHIVE_HOME"] = str(home := Path(folder, f"{code.name}_{turn}"))
            timed("score", file, "--label", "y", "--exclude", "duration", "--out", home / "scored.csv", code=code)

        now, before = zip(*([cost(partial(score, code, turn)) for code in sides] for turn in range(3)), strict=True)
    compare("Now", now, revision, before)


if __name__ == "__main__":
    main(*sys.argv[1:])
