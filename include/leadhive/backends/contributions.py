"""The strongest reasons for and against each row's score."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from leadhive.backends import plain_sql
from leadhive.compiler import read_model
from leadhive.compiler.contributions import contributions
from leadhive.warehouse.session import Query, Warehouse


@dataclass(frozen=True)
class Explained:
    name: str
    # The model's inputs whose contributions add up to this feature's.
    inputs: tuple[str, ...]
    # The column with the value to show: a STRING if it `is_text`, else a DOUBLE.
    value_column: str
    is_text: bool = False


def contribution_table(
    warehouse: Warehouse, model_file: bytes, table: str, features: Sequence[Explained]
) -> tuple[str, list[str]]:
    """A table with `id` and what each feature adds to the margin, and the names of those columns."""
    models = contributions(read_model(model_file), [feature.inputs for feature in features])
    names = [f"lh_contribution{position}" for position in range(len(features))]
    outputs = [*(list(dict.fromkeys(model.inputs)) for model in models[1:]), names]
    for model, columns in zip(models, outputs, strict=True):
        table = warehouse.scratch(plain_sql.sums(warehouse, model, table, ["id"], columns))
    return table, names


def reasons(warehouse: Warehouse, model_file: bytes, table: str, features: Sequence[Explained]) -> Query:
    """A query for `id` and `reasons`: a JSON list of up to three features for and three against, strongest first.

    The ids in `table` must be unique.
    """
    shown = [feature.value_column for feature in features]
    summed, names = contribution_table(warehouse, model_file, table, features)
    return warehouse.render(
        "scoring/reasons.sql",
        table=table,
        summed=summed,
        contributions=names,
        json_names=[json.dumps(feature.name, ensure_ascii=False) for feature in features],
        shown=shown,
        texts=[position for position, feature in enumerate(features) if feature.is_text],
        control_characters={chr(code): json.dumps(chr(code)).strip('"') for code in range(32)},
    )
