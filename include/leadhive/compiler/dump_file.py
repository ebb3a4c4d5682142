"""Reads the trees that `Booster.get_dump(dump_format="json")` gives."""

import math
from collections.abc import Sequence

from leadhive.compiler import limits
from leadhive.compiler.float32 import rounded
from leadhive.compiler.model import Leaf, Model, Node, Split, Tree
from leadhive.compiler.nodes import mean_value
from leadhive.compiler.objectives import base_margin, link_of
from leadhive.compiler.xgboost_file import Json
from leadhive.errors import LeadhiveError


def from_dump(roots: Sequence[Json], objective: str | None, base_scores: Sequence[float]) -> Model:
    """A dump does not say which class a tree is for, so the trees take turns, as they do in plain boosting."""
    if objective is None or not base_scores:
        raise LeadhiveError(
            "A dump holds neither the objective nor the base score, so give both (--objective, --base-score). "
            "`Booster.save_config()` shows them, and a file from `save_model` needs neither."
        )
    link, outputs = link_of(objective), len(base_scores)
    if (link in ("softmax", "argmax")) != (outputs > 1):
        needed = "one base score" if outputs > 1 else "a base score for each class"
        raise LeadhiveError(f"{objective} needs {needed}, but got {outputs}.")
    if len(roots) % outputs:
        raise LeadhiveError(f"The dump has {len(roots):,} trees, which cannot be shared among {outputs} classes.")
    inputs: dict[str, int] = {}
    trees = tuple(Tree(_node(root, inputs, 0), index % outputs) for index, root in enumerate(roots))
    return Model(tuple(inputs), link, tuple(base_margin(objective, score) for score in base_scores), trees)


def _node(node: Json, inputs: dict[str, int], level: int) -> Node:
    if "leaf" in node:
        if not math.isfinite(value := rounded(float(node["leaf"]))):
            raise ValueError(f"a leaf is {value}")
        return Leaf(value)
    limits.check_level(level)
    if "split_condition" not in node:
        raise LeadhiveError(
            f"The dump leaves out the threshold of {node['split']}, as it does for every indicator or boolean. "
            "Use a file from `save_model`."
        )
    condition, children = node["split_condition"], {child["nodeid"]: child for child in node["children"]}
    is_category = isinstance(condition, list)
    left_id, right_id = (node["no"], node["yes"]) if is_category else (node["yes"], node["no"])
    if left_id == right_id or node["missing"] not in (left_id, right_id):
        raise ValueError(f"the branches of node {node['nodeid']} are not its two children")
    threshold = 0.0 if is_category else rounded(float(condition))
    if math.isnan(threshold):
        raise ValueError("a threshold is NaN")
    position = inputs.setdefault(str(node["split"]), len(inputs))
    left, right = (_node(children[child], inputs, level + 1) for child in (left_id, right_id))
    left_cover, right_cover = (children[child].get("cover", 0) for child in (left_id, right_id))
    return Split(
        input=position,
        threshold=threshold,
        categories=frozenset(map(int, condition)) if is_category else None,
        missing_left=node["missing"] == left_id,
        left=left,
        right=right,
        value=mean_value(left, left_cover, right, right_cover, node.get("cover", 0)),
    )
