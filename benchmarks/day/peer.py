"""The job that a team would write by hand: native XGBoost gives grades, and reasons for A and B. It checks nothing.

Under TRANSFORM it runs as `python3 peer.py VERSION_FOLDER`.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xgboost
from pyarrow import csv

RESULT = {"id": "STRING", "probability": "DOUBLE", "grade": "STRING", "reasons": "STRING"}
BOUNDS, GRADES, LOWEST_EXPLAINED = [0.2, 0.4, 0.6, 0.8], np.array(list("FDCBA")), 0.6


def recipe_in(version: Path) -> dict:
    return json.loads((version / "metadata.json").read_text())["recipe"]


def graded(version: Path, batches: Iterable[pa.RecordBatch], threads: int = 1) -> Iterator[pa.RecordBatch]:
    booster, recipe = xgboost.Booster({"nthread": threads}, model_file=version / "model.json"), recipe_in(version)
    inputs, calibration = recipe["inputs"], recipe["calibration"]
    types = ["c" if each["kind"] == "code" else "q" for each in inputs]
    for batch in batches:
        rows = np.column_stack([_encoded(batch[each["feature"]], each) for each in inputs])
        margins = booster.inplace_predict(rows, predict_type="margin").astype(float)
        probabilities = 1 / (1 + np.exp(-calibration["slope"] * margins - calibration["intercept"]))
        reasons: list[str | None] = [None] * len(rows)
        if len(best := np.flatnonzero(probabilities >= LOWEST_EXPLAINED)):
            matrix = xgboost.DMatrix(rows[best], feature_types=types, enable_categorical=True)
            effects = booster.predict(matrix, pred_contribs=True, approx_contribs=True)[:, :-1]
            for row, lead, effect in zip(best, batch.take(best).to_pylist(), effects, strict=True):
                reasons[row] = _reasons(lead, [each["feature"] for each in inputs], effect)
        grades = GRADES[np.searchsorted(BOUNDS, probabilities, side="right")]
        yield pa.record_batch([batch["id"], probabilities, grades, pa.array(reasons, pa.string())], list(RESULT))


def _encoded(column: pa.Array, model_input: dict) -> np.ndarray:
    if model_input["kind"] == "code":
        known = model_input["categories"]
        codes = pc.index_in(column, pa.array(known)).fill_null(len(known))
        column = pc.if_else(column.is_valid(), codes, None)
    return column.to_numpy(zero_copy_only=False).astype(np.float32)


def _reasons(lead: dict, features: list[str], effects: np.ndarray) -> str:
    order = np.argsort(effects)
    strongest = [*(at for at in order[:3] if effects[at] < 0), *(at for at in order[-3:] if effects[at] > 0)]
    return json.dumps(
        [
            {"feature": features[at], "value": lead[features[at]], "contribution": round(float(effects[at]), 6)}
            for at in sorted(strongest, key=lambda at: -abs(effects[at]))
        ]
    )


def transform(version: Path) -> None:
    """A line holds the id, and then the features in the model's order."""
    kinds = {each["feature"]: each["kind"] for each in recipe_in(version)["inputs"]}
    types = {"id": pa.string(), **{name: "string" if kind == "code" else "double" for name, kind in kinds.items()}}
    batches = csv.open_csv(
        sys.stdin.buffer,
        csv.ReadOptions(column_names=list(types)),
        csv.ParseOptions(delimiter="\t"),
        csv.ConvertOptions(column_types=types, null_values=["\\N"], strings_can_be_null=True),
    )
    for batch in graded(version, batches):
        rows = zip(*batch.to_pydict().values(), strict=True)
        sys.stdout.write(
            "".join("\t".join("\\N" if cell is None else str(cell) for cell in row) + "\n" for row in rows)
        )


if __name__ == "__main__":
    transform(Path(sys.argv[1]))
