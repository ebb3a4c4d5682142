"""`load_scorer(...).predict` on one lead and on 100,000, against native XGBoost giving the same results.

It needs no server. Usage: python benchmarks/predict.py
"""

import json
import tempfile
import timeit
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from day import leads, peer

from leadhive import load_scorer
from leadhive.saved.bins import fit_bins
from leadhive.saved.folder import USAGE_FILE, Usage
from leadhive.saved.profiling import profile
from leadhive.saved.versions import Metadata
from leadhive.training import algorithms
from leadhive.training.sample import Sample

ROWS = 100_000
TYPES = dict.fromkeys(leads.NUMBERS, "number") | dict.fromkeys(leads.CATEGORIES, "category")


def save_scorer(rows: pa.Table, folder: Path) -> int:
    """At default settings. Returns the number of trees."""
    known = rows.to_pandas().dropna(subset="won").rename(columns={"won": "label"})
    fitted = algorithms.train(Sample(known, np.ones(len(known)), np.zeros(len(known), bool)), TYPES, "xgboost", {})
    definitions = {"label": {"of": "won"}, **{name: {"of": name} for name in TYPES}}
    named = {"name": "bench", "scorer": "bench", "day": date.today(), "origin": "calendar"}
    ones = np.ones(len(known))
    learned = {
        "profiles": {name: profile(known[name], ones, type_) for name, type_ in TYPES.items()},
        "baseline": {name: fit_bins(known[name], ones, 10) for name in TYPES},
    }
    metadata = Metadata(**named, **learned, definitions=definitions, types=TYPES, recipe=fitted.recipe)
    (folder / "metadata.json").write_text(metadata.model_dump_json())
    (folder / "model.json").write_bytes(fitted.file)
    (folder / USAGE_FILE).write_text(Usage(day=date.today(), bounds=peer.BOUNDS[::-1]).model_dump_json())
    return len(fitted.model.trees)


def main(folder: Path) -> None:
    leads.write(folder / "leads", ROWS, [0])
    rows = pq.read_table(folder / "leads", columns=["id", "won", *TYPES]).combine_chunks()
    print(f"{save_scorer(rows, folder)} trees, {len(TYPES)} features")
    scorer, frame, peer.LOWEST_EXPLAINED = load_scorer(folder), rows.to_pandas(), 0

    def natively() -> pa.Table:
        return pa.Table.from_batches(peer.graded(folder, rows.to_batches(), threads=0))

    ours, theirs = scorer.predict(frame), natively().to_pandas()
    np.testing.assert_allclose(ours["probability"], theirs["probability"], atol=1e-5)
    sizes = (
        [[abs(each["contribution"]) for each in json.loads(text)] for text in side["reasons"][:1000]]
        for side in (ours, theirs)
    )
    np.testing.assert_allclose(*map(np.concatenate, sizes), atol=1e-5)
    for name, one in {"a dict": rows[:1].to_pylist(), "a DataFrame": frame[:1]}.items():
        times = np.array(timeit.repeat(lambda one=one: scorer.predict(one), number=1, repeat=500)) * 1000
        print(f"One lead as {name}: {np.median(times):.2f} ms, 99th percentile {np.quantile(times, 0.99):.2f} ms")
    taken, native = (
        np.median(timeit.repeat(work, number=1, repeat=3)) for work in (lambda: scorer.predict(frame), natively)
    )
    print(f"{ROWS:,} leads: {taken:.2f} s, and native XGBoost {native:.2f} s: a ratio of {taken / native:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
