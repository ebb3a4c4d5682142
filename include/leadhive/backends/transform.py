"""The `transform` backend: the engine streams rows through XGBoost itself."""

import json
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from leadhive.backends import shared_files
from leadhive.compiler.columns import number
from leadhive.compiler.model import Model, Node, Split
from leadhive.compiler.xgboost_file import Json
from leadhive.errors import LeadhiveError
from leadhive.warehouse.session import Query, Warehouse
from leadhive.warehouse.storage import Location
from leadhive.warehouse.tables import describe

_NO_PARENT = 2**31 - 1


def sums(warehouse: Warehouse, model: Model, table: str, keep: Sequence[str], folder: Location) -> Query:
    # Only a table can be asked for its types.
    table = warehouse.named(table) if isinstance(table, Query) else table
    types = describe(warehouse, table).types
    if unfit := [name for name in keep if types[name.lower()].startswith(("array", "map", "struct", "binary"))]:
        raise LeadhiveError(f"The transform backend cannot pass on {unfit[0]}, which is {types[unfit[0].lower()]}.")
    script = shared_files.by_content(folder, Path(__file__).with_name("stream.py").read_bytes(), ".py")
    booster = shared_files.by_content(folder, json.dumps(_booster(model)).encode(), ".json")
    return warehouse.render(
        "scoring/transform.sql",
        table=table,
        keep={name: types[name.lower()] for name in keep},
        inputs=[number(model, position) for position in model.used_inputs],
        bases=dict(zip(model.output_names("margin"), model.base, strict=True)),
        command=f"python3 {_on_nodes(warehouse, script)} {_on_nodes(warehouse, booster)}",
    )


def _on_nodes(warehouse: Warehouse, file: Location) -> str:
    """The name under which a task finds the file."""
    shared_files.add(warehouse, "FILE", file)
    return file.path if file.is_local and not warehouse.dialect.copies_local_files else file.name


def _booster(model: Model) -> Json:
    """The trees as a plain XGBoost file over the inputs in use, whatever kind or version of file they came from."""
    argument = {position: index for index, position in enumerate(model.used_inputs)}
    count, outputs = len(model.trees), len(model.base)
    forest = {
        "gbtree_model_param": {"num_trees": str(count), "num_parallel_tree": "1"},
        "iteration_indptr": [0, count],
        "tree_info": [tree.output for tree in model.trees],
        "trees": [{"id": index, **_tree(tree.root, argument)} for index, tree in enumerate(model.trees)],
    }
    sizes = {"base_score": "0", "num_class": "0", "num_feature": str(len(argument)), "num_target": str(outputs)}
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": forest},
        "learner_model_param": sizes,
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
    }
    return {"version": [2, 1, 0], "learner": learner}


def _tree(root: Node, argument: dict[int, int]) -> Json:
    nodes, parents, lefts = [root], [_NO_PARENT], []
    for index, node in enumerate(nodes):
        lefts.append(len(nodes) if isinstance(node, Split) else -1)
        if isinstance(node, Split):
            nodes += [node.left, node.right]
            parents += [index, index]
    lists = {
        index: sorted(node.categories)
        for index, node in enumerate(nodes)
        if isinstance(node, Split) and node.categories is not None
    }
    sizes = [len(codes) for codes in lists.values()]
    return {
        "tree_param": {"num_nodes": str(len(nodes)), "num_feature": str(len(argument)), "size_leaf_vector": "1"},
        "parents": parents,
        "left_children": lefts,
        "right_children": [left + (left > 0) for left in lefts],
        "split_indices": [argument[node.input] if isinstance(node, Split) else 0 for node in nodes],
        "split_conditions": [node.threshold if isinstance(node, Split) else node.value for node in nodes],
        "default_left": [int(isinstance(node, Split) and node.missing_left) for node in nodes],
        "split_type": [int(index in lists) for index in range(len(nodes))],
        "categories": [code for codes in lists.values() for code in codes],
        "categories_nodes": list(lists),
        "categories_segments": [0, *accumulate(sizes)][:-1],
        "categories_sizes": sizes,
        **dict.fromkeys(("base_weights", "loss_changes", "sum_hessian"), [0.0] * len(nodes)),
    }
