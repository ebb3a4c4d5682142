"""Makes a version of a model that was trained elsewhere."""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from leadhive.compiler import read_model
from leadhive.compiler.model import Model, splits
from leadhive.errors import LeadhiveError
from leadhive.models.encoding import Input
from leadhive.models.evaluation import auc, evaluate
from leadhive.models.fitted import Fitted
from leadhive.models.imported_files import as_fitted
from leadhive.models.leads import Leads
from leadhive.models.promotion import labelled_after
from leadhive.models.training import describe_model, training_data
from leadhive.models.versions import Version
from leadhive.warehouse.run import Run
from leadhive.warehouse.storage import Location

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 200_000_000
# A file does not say what its classes mean.
_BACKWARDS_AUC = 0.3


def imported_version(
    run: Run, leads: Leads, file: Location, trained_through: date, mapping: Mapping[str, str]
) -> Version:
    if trained_through > run.day:
        raise LeadhiveError(f"trained_through is {trained_through}, after the run's day, {run.day}.")
    if leads.scorer.label.classes:
        raise LeadhiveError(f"{leads.name} has several classes. Only a model of won and lost can be imported.")
    if file.size() > MAX_FILE_BYTES:
        raise LeadhiveError(f"{file.name} is larger than {MAX_FILE_BYTES:,} bytes.")
    content = file.read_bytes()
    # The compiler reads it first, so that what it cannot score is refused by name.
    model = read_model(content)
    fitted = as_fitted(file.name, content, model, leads.types, mapping, is_amount=leads.scorer.label.is_amount)
    data = training_data(run, leads, run.day)
    if fitted.recipe.algorithm == "lightgbm":
        inputs = [_with_spaces(each, data.sample.rows) for each in fitted.recipe.inputs]
        fitted = Fitted(fitted.recipe.model_copy(update={"inputs": inputs}), fitted.file)
    _check_one_hot(file.name, model, fitted.recipe.inputs, data.sample.rows)
    if (area := auc(fitted.probabilities(data.sample.rows), data.sample) or 0.5) < _BACKWARDS_AUC:
        raise LeadhiveError(
            f"{file.name} ranks these leads backwards, with an AUC of {area:.2f}. Its class 1 must mean converted."
        )
    whole = fitted.file + (json.dumps(mapping, sort_keys=True).encode() if mapping else b"")
    name = f"{trained_through:%Y%m%d}-{hashlib.sha256(whole).hexdigest()[:8]}-i"
    nothing_held_out = replace(data.sample, is_held_out=np.zeros(len(data.sample.rows), bool))
    metadata = describe_model(run, leads, fitted, nothing_held_out, name=name, day=trained_through, origin="import")
    # Any row that had a label by then may have been trained on, so only newer ones measure the model.
    newer = labelled_after(run, leads, data.rows, trained_through)
    figures = {
        "train_rows": 0,
        "holdout_rows": len(newer.rows) if newer else 0,
        "evaluation": evaluate(fitted, newer, leads.scorer.grades, leads.age) if newer else metadata.evaluation,
    }
    return Version(metadata.model_copy(update=figures), fitted.file)


def _with_spaces(model_input: Input, rows: pd.DataFrame) -> Input:
    """LightGBM has stored the column channel_Paid Search as channel_Paid_Search."""
    if model_input.kind != "one_of":
        return model_input
    seen = sorted(
        each
        for each in rows[model_input.feature].dropna().unique()
        if [each.replace(" ", "_")] == model_input.categories
    )
    return model_input.model_copy(update={"categories": seen or model_input.categories})


def _check_one_hot(file: str, model: Model, inputs: list[Input], rows: pd.DataFrame) -> None:
    """By its name alone, a number such as company_age passes for one value of the category company."""
    no_flags = {split.input for tree in model.trees for split in splits(tree.root) if not 0 < split.threshold <= 1}
    for position in model.used_inputs:
        name, read_as = model.inputs[position], inputs[position]
        if read_as.kind in ("one_of", "missing") and position in no_flags:
            raise LeadhiveError(
                f"{file} reads {name}, which is no feature here, and no column of 0 and 1 for {read_as.feature} either."
            )
        if read_as.categories and not rows[read_as.feature].isin(read_as.categories).any():
            values = " or ".join(map(repr, read_as.categories[:5]))
            log.warning("%s is read as %s = %s, which no sampled lead has.", name, read_as.feature, values)
