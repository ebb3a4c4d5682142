"""The reasons of rows that are in memory, in the very JSON that sql/scoring/reasons.sql gives."""

import json
import math
from collections.abc import Mapping, Sequence

import numpy as np

from leadhive.compiler.contributions import change_in_mean
from leadhive.compiler.model import Model, Node, Split

EACH_WAY = 3

Value = float | str | None


def contributions_of(model: Model, inputs: np.ndarray, feature_of: Sequence[int], features: int) -> np.ndarray:
    """What the trees credit to each feature, by row. `feature_of` has the feature of each column of `inputs`."""
    columns, found = np.ascontiguousarray(inputs.T, np.float32), np.zeros((features, len(inputs)))

    def walk(node: Node, rows: np.ndarray) -> None:
        if not isinstance(node, Split) or not len(rows):
            return
        values = columns[node.input][rows]
        if node.categories is None:
            goes_left = values < np.float32(node.threshold)
        else:
            goes_left = ~np.isin(values, list(node.categories))
        goes_left[np.isnan(values)] = node.missing_left
        for child, reached in ((node.left, rows[goes_left]), (node.right, rows[~goes_left])):
            found[feature_of[node.input]][reached] += change_in_mean(node, child)
            walk(child, reached)

    for tree in model.trees:
        walk(tree.root, np.arange(len(inputs)))
    return found.T


def as_json(contributions: np.ndarray, values: Mapping[str, Sequence[Value]]) -> list[str]:
    """`values` has each feature's column, in the order of the contributions."""
    names, columns = [json.dumps(name, ensure_ascii=False) for name in values], list(values.values())
    millionths = np.floor(contributions.clip(-1e9, 1e9) * 1e6 + 0.5)
    texts = []
    for row, order in enumerate(millionths.argsort(axis=1, kind="stable").tolist()):
        sizes = millionths[row].tolist()
        chosen = [at for at in order[:EACH_WAY] if sizes[at] < 0] + [at for at in order[-EACH_WAY:] if sizes[at] > 0]
        reasons = (
            f'{{"feature":{names[at]},"value":{_spelled(columns[at][row])},"contribution":{_spelled(sizes[at] / 1e6)}}}'
            for _, _, at in sorted((-abs(sizes[at]), sizes[at] > 0, at) for at in chosen)
        )
        texts.append(f"[{','.join(reasons)}]")
    return texts


def _spelled(value: Value) -> str:
    """A number is spelled as Java does, which the servers use."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if value is None or not math.isfinite(value):
        return "null"
    if not value or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, exponent = np.format_float_scientific(value, trim="0").split("e")
    return f"{digits}E{int(exponent)}"
