"""Reads a model file that was trained elsewhere, and matches its inputs to a scorer's features."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from leadhive.compiler import dump_linear
from leadhive.compiler.linear_file import FORMAT
from leadhive.compiler.model import Model
from leadhive.compiler.reading import library_of
from leadhive.compiler.sklearn_model import load_skops
from leadhive.config.base import suggest
from leadhive.errors import LeadhiveError
from leadhive.files.names import loosely
from leadhive.models.encoding import Input
from leadhive.models.fitted import Calibration, Fitted, Recipe, Weights

# As pandas.get_dummies names the column of dummy_na.
_NAMES_OF_MISSING = ("nan", "<NA>")
# A forest's rate stays what it is, as far as nine decimals show.
_AS_IT_IS = Calibration(of_rate=True, floor=1e-12)


def as_fitted(
    file: str, content: bytes, model: Model, types: Mapping[str, str], mapping: Mapping[str, str], *, is_amount: bool
) -> Fitted:
    """Its inputs are called f0, f1 and so on, each with what it is made from."""
    names = _mapped(file, model.inputs, mapping)
    listed = [
        [str(each) for each in model.categories[at]] if at in model.categories else None for at in range(len(names))
    ]
    inputs = [_input(file, f"f{at}", name, listed[at], types) for at, name in enumerate(names)]
    if is_amount:
        is_classifier = library_of(content) == "scikit-learn" and _is_classifier(file, content)
        if len(model.base) > 1 or model.link not in ("exp", "identity") or is_classifier:
            raise LeadhiveError(f"{file} does not predict an amount, as this scorer does.")
        calibration, algorithm = (
            Calibration(of_amount="exp" if model.link == "exp" else "identity"),
            library_of(content),
        )
        recipe = Recipe(algorithm=algorithm or "xgboost", inputs=inputs, calibration=calibration)
        return Fitted(recipe, content if algorithm else _without_names(file, content, model, is_amount=True))
    if library := library_of(content):
        is_rate = library == "scikit-learn" and _is_classifier(file, content) and model.link == "identity"
        if len(model.base) > 1 or not (is_rate or model.link == "sigmoid"):
            raise LeadhiveError(f"{file} does not give the probability of one of two classes, which a scorer needs.")
        return Fitted(
            Recipe(algorithm=library, inputs=inputs, calibration=_AS_IT_IS if is_rate else Calibration()), content
        )
    if model.terms and FORMAT.encode() in content:
        columns = {key: [getattr(term, key) for term in model.terms] for key in ("fill", "mean", "scale")}
        linear = Weights(weights=[term.weights[0] for term in model.terms], intercept=model.base[0], **columns)
        renamed = replace(model, inputs=tuple(each.name for each in inputs))
        return Fitted(Recipe(algorithm="logistic", inputs=inputs, linear=linear), dump_linear(renamed))
    return Fitted(Recipe(algorithm="xgboost", inputs=inputs), _without_names(file, content, model))


def _is_classifier(file: str, content: bytes) -> bool:
    classes = getattr(load_skops(content), "classes_", None)
    if classes is not None and classes.tolist() != [0, 1]:
        raise LeadhiveError(f"{file} has the classes {classes.tolist()[:5]}. Fit it on 0 and 1, where 1 is converted.")
    return classes is not None


def _without_names(file: str, content: bytes, model: Model, *, is_amount: bool = False) -> bytes:
    import xgboost

    try:
        booster = xgboost.Booster(model_file=bytearray(content))
    except xgboost.core.XGBoostError:
        raise LeadhiveError(f"{file} is not a model that XGBoost saved with save_model.") from None
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    if objective != "binary:logistic" and not is_amount:
        raise LeadhiveError(f"{file} has the objective {objective}. A scorer needs binary:logistic.")
    for position, kind in enumerate(booster.feature_types or ()):
        if kind == "c" and position not in model.categories:
            raise LeadhiveError(
                f"{file} does not name the categories of {model.inputs[position]}. Save it with XGBoost 3.1 or newer."
            )
    document = json.loads(booster.save_raw("json"))
    document["learner"]["feature_names"] = []
    # The inputs arrive as codes, so the model must not expect names.
    document["learner"]["gradient_booster"].get("model", {}).pop("cats", None)
    return json.dumps(document).encode()


def _mapped(file: str, names: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
    # LightGBM stores a space as an underscore.
    renamed = {
        name: mapping.get(name) or {key.replace(" ", "_"): to for key, to in mapping.items()}.get(name)
        for name in names
    }
    if unknown := [key for key in mapping if not {key, key.replace(" ", "_")} & renamed.keys()]:
        raise LeadhiveError(f"mapping: {file} reads no {unknown[0]}. {suggest(unknown[0], names)}")
    if not mapping and names[0] in ("f0", "Column_0"):
        raise LeadhiveError(
            f"{file} has no feature names. Train it on a data frame, "
            f'or give a `mapping` such as {{"{names[0]}": "visits"}}.'
        )
    return [renamed[name] or name for name in names]


def _input(file: str, column: str, name: str, categories: list[str] | None, types: Mapping[str, str]) -> Input:
    def feature_for(header: str, type_: str) -> str | None:
        """Total Visits is total_visits, as in a loaded file."""
        alike = [each for each in types if types[each] == type_ and loosely(each) == loosely(header)]
        return header.lower() if header.lower() in alike else alike[0] if len(alike) == 1 else None

    if feature := feature_for(name, "number" if categories is None else "category"):
        return Input(name=column, feature=feature, kind="code" if categories else "number", categories=categories or [])
    # One-hot columns, as pandas.get_dummies names them. The longest feature name wins.
    for end in reversed(range(1, len(name))):
        if name[end] in "_=" and name[end - 1].isalnum() and (feature := feature_for(name[:end], "category")):
            if (value := name[end + 1 :]) in _NAMES_OF_MISSING:
                return Input(name=column, feature=feature, kind="missing")
            return Input(name=column, feature=feature, kind="one_of", categories=[value])
    if categories is None and (feature := feature_for(name, "category")):
        raise LeadhiveError(f"{file} reads {name} as a number or a code. Give the feature {feature} `type: number`.")
    raise LeadhiveError(
        f"{file} reads {name}, which is no feature of that type here. {suggest(name.lower(), types)} "
        "`mapping` can give it another name."
    )
