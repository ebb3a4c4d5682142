"""What the backends are compared with."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import xgboost
from pyspark.sql import SparkSession
from workload import FEATURES

from leadhive.compiler import read_model


def no_model(table: str) -> str:
    """Reads every feature and writes one number: the limit for any scorer."""
    return f"SELECT id, {' + '.join(f'COALESCE({name}, 0D)' for name in FEATURES)} AS margin FROM {table}"


def usual_recipe(booster: xgboost.Booster, table: str, suffix: str) -> str:
    """The JSON dump as it stands: a column for each tree, and a test for NULL at each node. `suffix` types numbers."""

    def case(node: dict[str, Any]) -> str:
        if "leaf" in node:
            return f"{node['leaf']}{suffix}"
        name, (left, right) = node["split"], map(case, node["children"])
        sign, then, otherwise = ("<", left, right) if node["missing"] == node["yes"] else (">=", right, left)
        threshold = f"{node['split_condition']}{suffix}"
        return f"CASE WHEN {name} IS NULL OR {name} {sign} {threshold} THEN {then} ELSE {otherwise} END"

    trees = {f"tree_{at}": case(json.loads(tree)) for at, tree in enumerate(booster.get_dump(dump_format="json"))}
    columns = ", ".join(f"{expression} AS {name}" for name, expression in trees.items())
    (base,) = read_model(bytes(booster.save_raw("json"))).base
    return (
        f"SELECT id, {base}{suffix} + {' + '.join(trees)} AS margin FROM (SELECT id, {columns} FROM {table}) AS trees"
    )


def map_in_arrow(spark: SparkSession, model_file: bytes, rows: Path, out: Path) -> None:
    names = list(FEATURES)

    def score(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(model_file))
        for batch in batches:
            inputs = np.column_stack([batch[name].to_numpy(zero_copy_only=False) for name in names])
            margins = booster.inplace_predict(inputs, predict_type="margin").astype(float)
            yield pa.record_batch({"id": batch["id"], "margin": margins})

    spark.read.parquet(str(rows)).mapInArrow(score, "id string, margin double").write.parquet(str(out), "overwrite")
