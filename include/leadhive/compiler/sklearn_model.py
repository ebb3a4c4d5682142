"""Reads scikit-learn's tree models, as fitted objects or as skops files."""

import io
import math
import warnings
import zipfile
from typing import Any

import numpy as np

from leadhive.compiler import limits
from leadhive.compiler.model import Categories, Link, Model, Node, Tree
from leadhive.compiler.nodes import Nodes, Question
from leadhive.errors import LeadhiveError

_KINDS = ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees", "GradientBoosting", "HistGradientBoosting")
# What those models hold beyond the types that skops trusts by itself.
_TRUSTED = [
    "functools.partial",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
]
_LINKS: dict[str, Link] = {
    "IdentityLink": "identity",
    "LogLink": "exp",
    "LogitLink": "sigmoid",
    "HalfLogitLink": "sigmoid",
    "MultinomialLogit": "softmax",
}


def is_skops(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04") and b"schema.json" in content[-1000:]


def load_skops(content: bytes) -> Any:
    try:
        # It looks for names in every loaded module, and Airflow's old modules warn of each.
        with warnings.catch_warnings(action="ignore"):
            import skops.io
    except ImportError:
        raise LeadhiveError("A skops file needs leadhive's `models` extra.") from None
    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(content)).infolist()) > limits.FILE_BYTES:
            raise LeadhiveError(f"Unpacked, the file is larger than {limits.FILE_BYTES // 2**20} MiB, the limit.")
        if foreign := sorted(set(skops.io.get_untrusted_types(data=content)) - set(_TRUSTED)):
            raise LeadhiveError(f"The file holds {foreign[0]}, which is no part of a tree model, so it is not loaded.")
        return skops.io.loads(content, trusted=_TRUSTED)
    except zipfile.BadZipFile as error:
        raise ValueError(str(error)) from None


def from_sklearn(fitted: Any) -> Model:
    name = type(fitted).__name__
    kind = name.removesuffix("Classifier").removesuffix("Regressor")
    if kind not in _KINDS or not type(fitted).__module__.startswith("sklearn."):
        raise LeadhiveError(f"A {name} is not supported. Of scikit-learn, these are: {', '.join(_KINDS)}.")
    if not hasattr(fitted, "n_features_in_"):
        raise LeadhiveError(f"The {name} has not been fitted.")
    if getattr(fitted, "n_outputs_", 1) > 1:
        raise LeadhiveError(f"A {name} with several targets is not supported. Fit one for each.")
    limits.check_size(fitted.n_features_in_, len(getattr(fitted, "classes_", [0])))
    inputs = tuple(map(str, getattr(fitted, "feature_names_in_", [f"f{at}" for at in range(fitted.n_features_in_)])))
    return {"GradientBoosting": _boosted, "HistGradientBoosting": _from_histograms}.get(kind, _averaged)(fitted, inputs)


def _averaged(fitted: Any, inputs: tuple[str, ...]) -> Model:
    """Of two classes, only the second has an output."""
    members, classes = getattr(fitted, "estimators_", [fitted]), len(getattr(fitted, "classes_", [0]))
    columns = [1] if classes == 2 else range(classes)
    trees = (
        Tree(_root(member.tree_, member.tree_.value[:, 0, column] / len(members), len(inputs)), output)
        for member in members
        for output, column in enumerate(columns)
    )
    return Model(inputs, "identity", (0.0,) * len(columns), tuple(trees))


def _boosted(fitted: Any, inputs: tuple[str, ...]) -> Model:
    if fitted.init not in (None, "zero"):
        raise LeadhiveError("Gradient boosting that starts from a model of its own, in `init`, is not supported.")
    link = type(fitted._loss.link).__name__
    scale = 2 if link == "HalfLogitLink" else 1
    trees = (
        Tree(_root(member.tree_, member.tree_.value[:, 0, 0] * fitted.learning_rate * scale, len(inputs)), output)
        for members in fitted.estimators_
        for output, member in enumerate(members)
    )
    base = fitted._raw_predict_init(np.zeros((1, len(inputs)), np.float32))[0] * scale
    return Model(inputs, _LINKS[link], tuple(base.tolist()), tuple(trees))


def _root(tree: Any, leaves: np.ndarray, inputs: int) -> Node:
    """These trees round a value to float32, and ask `<=` of a double."""
    nearest = tree.threshold.astype(np.float32)
    edges = np.where(nearest > tree.threshold, nearest, np.nextafter(nearest, np.float32(np.inf))).tolist()
    columns = (tree.feature, tree.missing_go_to_left, tree.children_left, tree.children_right)
    asked, missing_left, lefts, rights = (each.tolist() for each in columns)

    def ask(node: int) -> Question | None:
        is_split = lefts[node] != -1
        return (
            Question(asked[node], edges[node], None, bool(missing_left[node]), lefts[node], rights[node])
            if is_split
            else None
        )

    return Nodes(ask, leaves.tolist(), tree.weighted_n_node_samples.tolist()).root(inputs)


def _from_histograms(fitted: Any, inputs: tuple[str, ...]) -> Model:
    categories = categories_of(fitted)
    # The model moves its categorical columns to the front.
    positions = [*categories, *(at for at in range(len(inputs)) if at not in categories)]

    def root(predictor: Any) -> Node:
        def ask(index: int) -> Question | None:
            if (node := predictor.nodes[index])["is_leaf"]:
                return None
            position, missing_left = positions[node["feature_idx"]], bool(node["missing_go_to_left"])
            children = int(node["left"]), int(node["right"])
            if not node["is_categorical"]:
                return Question(
                    position, math.nextafter(node["num_threshold"], math.inf), None, missing_left, *children
                )
            words = predictor.raw_left_cat_bitsets[node["bitset_idx"]].astype("<u4")
            goes_left, count = np.unpackbits(words.view(np.uint8), bitorder="little"), len(categories[position])
            # The code after the last is that of an unknown category, which goes where missing values do.
            right = [code for code in range(count) if not goes_left[code]] + [count] * (not missing_left)
            return Question(position, 0.0, frozenset(right), missing_left, *children)

        return Nodes(ask, predictor.nodes["value"].tolist(), predictor.nodes["count"].tolist()).root(len(inputs))

    trees = tuple(Tree(root(each), output) for members in fitted._predictors for output, each in enumerate(members))
    link, base = _LINKS[type(fitted._loss.link).__name__], tuple(fitted._baseline_prediction.ravel().tolist())
    return Model(inputs, link, base, trees, categories=categories, compares_doubles=True)


def categories_of(fitted: Any) -> dict[int, Categories]:
    """By position, in the order of their codes."""
    if not getattr(fitted, "_preprocessor", None):
        return {}
    found: dict[int, Categories] = {}
    lists = fitted._preprocessor.named_transformers_["encoder"].categories_
    for position, names in zip(np.flatnonzero(fitted.is_categorical_).tolist(), lists, strict=True):
        known = [name for name in names.tolist() if name == name]
        if not all(isinstance(name, str) or (type(name) in (int, float) and name == int(name)) for name in known):
            raise LeadhiveError("A category must be a text or a whole number, and a missing one NaN.")
        found[position] = tuple(name if isinstance(name, str) else int(name) for name in known)  # type: ignore[assignment]
    return found
