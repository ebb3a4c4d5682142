"""The `sql` backend: the model as expressions, over as many statements as its size needs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from leadhive.compiler import limits
from leadhive.compiler.columns import Columns
from leadhive.compiler.expressions import margin
from leadhive.compiler.model import Model, Tree
from leadhive.compiler.spark_columns import SparkColumns
from leadhive.warehouse.session import Query, Warehouse


def sums(warehouse: Warehouse, model: Model, table: str, keep: Sequence[str], names: Sequence[str]) -> Query:
    """A query for the `keep` columns, and the model's margins under `names`."""
    warehouse.tune(warehouse.dialect.model_settings)
    *earlier, last = _parts(_columns(warehouse, model))
    # Each statement hands on the inputs with its sums, so nothing is joined and no id has to be unique.
    handed_on = list({name.lower(): name for name in (*keep, *(model.inputs[at] for at in model.used_inputs))}.values())
    so_far: list[str] = []
    for part in earlier:
        partial = [f"lh_sum{output}" for output in range(len(names))]
        table, so_far = warehouse.scratch(_query(warehouse, part, table, handed_on, so_far, partial)), partial
    return _query(warehouse, last, table, keep, so_far, names)


def _query(
    warehouse: Warehouse, part: Model, table: str, keep: Sequence[str], so_far: Sequence[str], names: Sequence[str]
) -> Query:
    columns = _columns(warehouse, part)
    results = {name: margin(part, output, columns) for output, name in enumerate(names)}
    for name, earlier in zip(names, so_far, strict=False):
        results[name] = f"{earlier} + {results[name]}"
        columns.prepared[earlier] = earlier
    return select(warehouse, table, keep, columns.prepared, results)


def select(warehouse: Warehouse, table: str, keep: Sequence[str], *layers: Mapping[str, str]) -> Query:
    return warehouse.render("compiler/select.sql", table=table, keep={name: name for name in keep}, layers=layers)


def _columns(warehouse: Warehouse, model: Model) -> Columns:
    return SparkColumns(model) if warehouse.dialect.compares_whole_numbers else Columns(model)


def _parts(columns: Columns) -> list[Model]:
    """Models of about equal size whose margins add up to those of the whole."""
    model = columns.model
    sizes = [columns.size(tree.root) for tree in model.trees]
    total = sum(sizes)
    count = max(1, math.ceil(total / limits.SPLITS_PER_STATEMENT))
    groups: list[list[Tree]] = [[] for _ in range(count)]
    done = 0
    for tree, size in zip(model.trees, sizes, strict=True):
        groups[done * count // total].append(tree)
        done += size
    bare = replace(model, base=(0.0,) * len(model.base), terms=())
    return [replace(model, trees=tuple(groups[0])), *(replace(bare, trees=tuple(each)) for each in groups[1:] if each)]
