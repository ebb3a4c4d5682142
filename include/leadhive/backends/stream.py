"""Runs on the cluster under TRANSFORM: `python3 stream.py MODEL`. Needs only XGBoost and NumPy.

A line holds columns to pass on and then the model's inputs. The answer is those columns, then the margins.
"""

import json
import sys
from itertools import islice

import numpy as np

VALUES_PER_BATCH = 500_000


def main(model_file: str) -> None:
    # XGBoost would import these where they are installed, which adds seconds to every task.
    sys.modules.update(dict.fromkeys(("sklearn", "pandas"), None))  # type: ignore[arg-type]
    import xgboost

    # The engine already runs a script for each core.
    booster = xgboost.Booster({"nthread": 1}, model_file=model_file)
    width, binnings = booster.num_features(), json.loads(booster.attr("binnings") or "[]")
    while lines := list(islice(sys.stdin, VALUES_PER_BATCH // width + 1)):
        kept = lines[0].count("\t") + 1 - width
        fields = [line.split("\t", kept) for line in lines]
        inputs = np.loadtxt([each.pop().replace("\\N", "nan") for each in fields], delimiter="\t", ndmin=2)
        # For a model that compares doubles, as compiler/binning.py explains.
        for column, (edges, values) in zip(inputs.T, binnings, strict=False):
            column[:] = np.where(np.isnan(column), np.nan, np.take(values, np.searchsorted(edges, column, "right")))
        margins = booster.inplace_predict(inputs, predict_type="margin").reshape(len(lines), -1).tolist()
        sys.stdout.write("".join("\t".join([*a, *map(repr, b)]) + "\n" for a, b in zip(fields, margins, strict=True)))


if __name__ == "__main__":
    main(sys.argv[1])
