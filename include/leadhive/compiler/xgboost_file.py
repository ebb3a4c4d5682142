"""Reads what `Booster.save_model` writes, once it is parsed."""

import json
import operator
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from leadhive.compiler import limits
from leadhive.compiler.model import Categories, Model, Node, Term, Tree
from leadhive.compiler.nodes import Nodes, Question
from leadhive.compiler.objectives import base_margin, link_of
from leadhive.errors import LeadhiveError

Json = dict[str, Any]


def from_xgboost(document: Json, all_trees: bool) -> Model:
    learner = document["learner"]
    sizes, objective = learner["learner_model_param"], learner["objective"]["name"]
    width, outputs = int(sizes["num_feature"]), max(int(sizes["num_class"]), int(sizes.get("num_target", 1)), 1)
    limits.check_size(width, outputs)
    if objective == "reg:quantileerror" and outputs > 1:
        raise LeadhiveError("Several quantiles in one model are not supported. Train a model for each quantile.")
    inputs = tuple(map(str, learner.get("feature_names") or (f"f{index}" for index in range(width))))
    # A number in a string until 3.0, then a list in a string.
    scores = np.broadcast_to(np.array(json.loads(sizes["base_score"]), np.float32), outputs).tolist()
    base = tuple(base_margin(objective, score) for score in scores)
    booster = learner["gradient_booster"]
    if booster["name"] == "gblinear":
        if not np.isfinite(booster["model"]["weights"]).all():
            raise ValueError("a weight is NaN or infinite")
        *weights, biases = _float32(booster["model"]["weights"]).reshape(width + 1, outputs).tolist()
        terms = tuple(Term(index, tuple(row)) for index, row in enumerate(weights) if any(row))
        # XGBoost starts every output of a linear model from the first base score.
        return Model(inputs, link_of(objective), tuple(base[0] + bias for bias in biases), terms=terms)
    if booster["name"] not in ("gbtree", "dart"):
        raise LeadhiveError(f"The booster {booster['name']} is not supported. These are: gbtree, dart, gblinear.")
    forest = booster.get("gbtree", booster)["model"]
    count = len(forest["trees"]) if all_trees else _trees_until_best(learner, forest, outputs)
    # Where DART's weights are depends on the version.
    weights = _float32(booster.get("weight_drop") or forest.get("weight_drop") or [1] * count).tolist()
    trees = tuple(
        Tree(_root(forest["trees"][index], weights[index], len(inputs)), range(outputs)[forest["tree_info"][index]])
        for index in range(count)
    )
    return Model(inputs, link_of(objective), base, trees, categories=_categories(forest, inputs, document["version"]))


def _categories(forest: Json, inputs: Sequence[str], version: list[int]) -> dict[int, Categories]:
    """From 3.1, a model that was trained on a data frame holds the categories behind its codes."""
    found: dict[int, Categories] = {}
    for position, stored in enumerate(forest.get("cats", {}).get("enc", ())):
        if stored.get("offsets"):
            text = bytes(byte & 0xFF for byte in stored["values"])
            if version < [3, 4] and not text.isascii():
                raise LeadhiveError(
                    f"The categories of {inputs[position]} are not all ASCII, and XGBoost before 3.4 saves such names "
                    "cut short. Train with 3.4 or newer, or on integer codes."
                )
            found[position] = tuple(text[start:end].decode() for start, end in pairwise(stored["offsets"]))
        elif stored["values"]:
            found[position] = tuple(map(operator.index, stored["values"]))
    return found


def _trees_until_best(learner: Json, forest: Json, outputs: int) -> int:
    best = learner.get("attributes", {}).get("best_iteration")
    if best is None:
        return len(forest["trees"])
    per_round = outputs * int(forest["gbtree_model_param"].get("num_parallel_tree", 1))
    return min((int(best) + 1) * per_round, len(forest["trees"]))


def _root(tree: Json, weight: float, width: int) -> Node:
    if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise LeadhiveError(
            "Trees with a vector in each leaf (multi_strategy=multi_output_tree) are not supported. "
            "Train with one_output_per_tree."
        )
    numbers, covers = _float32(tree["split_conditions"]).tolist(), tree["sum_hessian"]
    places = (tree.get(key, ()) for key in ("categories_nodes", "categories_segments", "categories_sizes"))
    listed = {
        node: frozenset(map(int, tree["categories"][start : start + size]))
        for node, start, size in zip(*places, strict=True)
    }

    def ask(node: int) -> Question | None:
        if (left := tree["left_children"][node]) == -1:
            return None
        threshold, missing_left = 0.0 if node in listed else numbers[node], bool(tree["default_left"][node])
        return Question(
            tree["split_indices"][node], threshold, listed.get(node), missing_left, left, tree["right_children"][node]
        )

    return Nodes(ask, [number * weight for number in numbers], covers).root(width)


def _float32(numbers: Any) -> np.ndarray:
    return np.asarray(numbers, np.float32).astype(np.float64)
