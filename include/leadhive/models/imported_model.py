"""Makes a version of an XGBoost model that was trained elsewhere."""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import xgboost

from leadhive.compiler import read_model
from leadhive.compiler.model import Model, splits
from leadhive.config.base import suggest
from leadhive.errors import LeadhiveError
from leadhive.files.names import loosely
from leadhive.models.encoding import Input
from leadhive.models.evaluation import evaluate
from leadhive.models.figures import Evaluation
from leadhive.models.fitted import Fitted, Recipe
from leadhive.models.leads import Leads
from leadhive.models.promotion import labelled_after
from leadhive.models.training import describe_model, training_data
from leadhive.models.versions import Version
from leadhive.warehouse.run import Run
from leadhive.warehouse.storage import Location

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 200_000_000
# As pandas.get_dummies names the column of dummy_na.
_NAMES_OF_MISSING = ("nan", "<NA>")


def imported_version(run: Run, leads: Leads, file: Location, trained_through: date) -> Version:
    if trained_through > run.day:
        raise LeadhiveError(f"trained_through is {trained_through}, after the run's day, {run.day}.")
    if leads.scorer.label.classes:
        raise LeadhiveError(f"{leads.name} has several classes. Only a model of won and lost can be imported.")
    if file.size() > MAX_FILE_BYTES:
        raise LeadhiveError(f"{file.name} is larger than {MAX_FILE_BYTES:,} bytes.")
    content = file.read_bytes()
    # The compiler reads it first, so that what it cannot score is refused by name.
    model = read_model(content)
    fitted = _as_fitted(file.name, content, leads.types)
    data = training_data(run, leads, run.day)
    _check_one_hot(file.name, model, fitted.recipe.inputs, data.sample.rows)
    name = f"{trained_through:%Y%m%d}-{hashlib.sha256(fitted.file).hexdigest()[:8]}-i"
    nothing_held_out = replace(data.sample, is_held_out=np.zeros(len(data.sample.rows), bool))
    metadata = describe_model(run, leads, fitted, nothing_held_out, name=name, day=trained_through, origin="import")
    # Any row that had a label by then may have been trained on, so only newer ones measure the model.
    newer = labelled_after(run, leads, data.rows, trained_through)
    figures = {
        "train_rows": 0,
        "holdout_rows": len(newer.rows) if newer else 0,
        "evaluation": evaluate(fitted, newer, leads.scorer.grades, leads.age) if newer else Evaluation(),
    }
    return Version(metadata.model_copy(update=figures), fitted.file)


def _as_fitted(file: str, content: bytes, types: Mapping[str, str]) -> Fitted:
    """The model with its inputs renamed to f0, f1 and so on, and what each of them is made from."""
    try:
        booster = xgboost.Booster(model_file=bytearray(content))
    except xgboost.core.XGBoostError:
        raise LeadhiveError(f"{file} is not a model that XGBoost saved with save_model.") from None
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    if objective != "binary:logistic":
        raise LeadhiveError(f"{file} has the objective {objective}. A scorer needs binary:logistic.")
    if not booster.feature_names:
        raise LeadhiveError(f"{file} has no feature names. Train it on a data frame, or set booster.feature_names.")
    stored = dict(booster.get_categories(export_to_arrow=True).to_arrow() or ())
    inputs = []
    for position, name in enumerate(booster.feature_names):
        is_code = bool(booster.feature_types) and (booster.feature_types or [])[position] == "c"
        listed = stored.get(name)
        if is_code and listed is None:
            raise LeadhiveError(f"{file} does not name the categories of {name}. Save it with XGBoost 3.1 or newer.")
        categories = [str(value) for value in listed.to_pylist()] if listed is not None else None
        inputs.append(_input(file, f"f{position}", name, categories, types))
    document = json.loads(booster.save_raw("json"))
    document["learner"]["feature_names"] = []
    # The inputs arrive as codes, so the model must not expect names.
    document["learner"]["gradient_booster"].get("model", {}).pop("cats", None)
    return Fitted(Recipe(algorithm="xgboost", inputs=inputs), json.dumps(document).encode())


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
    raise LeadhiveError(f"{file} reads {name}, which is no feature of that type here. {suggest(name.lower(), types)}")


def _check_one_hot(file: str, model: Model, inputs: list[Input], rows: pd.DataFrame) -> None:
    """By its name alone, a number such as company_age passes for one value of the category company."""
    no_flags = {split.input for tree in model.trees for split in splits(tree.root) if not 0 < split.threshold <= 1}
    for position in model.used_inputs:
        name, read_as = model.inputs[position], inputs[position]
        if read_as.kind in ("one_of", "missing") and position in no_flags:
            raise LeadhiveError(
                f"{file} reads {name}, which is no feature here, and no column of 0 and 1 for {read_as.feature} either."
            )
        if read_as.kind == "one_of" and not read_as.values(rows).any():
            log.warning("%s is read as %s = %r, which no sampled lead has.", name, read_as.feature, *read_as.categories)
