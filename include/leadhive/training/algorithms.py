"""Fits, chooses and calibrates a model. Never sees a held-out row."""

import logging
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from leadhive.compiler import dump_linear, logistic_model
from leadhive.compiler.objectives import link_of
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.saved.encoding import Input, fit_inputs, matrix
from leadhive.saved.fitted import Algorithm, Calibration, Fitted, Recipe, Weights, as_dmatrix
from leadhive.saved.labels import Amount, LabelKind
from leadhive.training.learned_inputs import learned, to_fit
from leadhive.training.sample import Sample, together

log = logging.getLogger(__name__)

FOLDS = 4
# With this many validation rows, more folds would add time and no precision.
ENOUGH_VALIDATION_ROWS = 10_000
# With this many rows, a model that is fitted without a tenth of them is as good, which saves fitting it again.
ROWS_FOR_ONE_FIT = 200_000
PATIENCE = 25
# The last trees are left out if together they lower the validation loss by less than this share.
NOISE = 0.0005
_ROOM_FOR_LEAVES = 10

_TREES = {"tree_method": "hist", "seed": 0, "max_cat_to_onehot": 1000, "validate_parameters": True}
_DEFAULTS: dict[Algorithm, dict[str, Any]] = {
    "xgboost": {"n_estimators": 300, "max_depth": 5, "learning_rate": 0.1, "colsample_bytree": 0.7},
    "random_forest": {"n_estimators": 50, "max_depth": 9, "min_child_weight": 10, "subsample": 0.632},
    "logistic": {"C": 1.0},
}
_SEARCH: list[tuple[Algorithm, dict[str, Any]]] = [
    ("logistic", {}),
    ("random_forest", {}),
    ("xgboost", {"n_estimators": 400, "max_depth": 4, "learning_rate": 0.05, "colsample_bytree": 0.5}),
    ("xgboost", {"n_estimators": 400, "max_depth": 6, "learning_rate": 0.04, "colsample_bytree": 0.5}),
]


@dataclass(frozen=True)
class Candidate:
    algorithm: Algorithm
    params: dict[str, Any]
    inputs: list[Input]
    kind: LabelKind
    of_amount: Literal["exp", "identity"] | None = None


class Restraints(NamedTuple):
    """For trees."""

    # 1 for a feature that may only raise the score as it grows, and -1 for one that may only lower it.
    directions: Mapping[str, int] = {}
    # They take the place of boosting's defaults.
    params: Mapping[str, Any] = {}


_NO_RESTRAINTS = Restraints()


@dataclass(frozen=True)
class Trial:
    """A candidate's margins on rows that it was not fitted to."""

    candidate: Candidate
    margins: np.ndarray
    sample: Sample
    # Without the last fold that was tried.
    fitted: Fitted

    @property
    def auc(self) -> float:
        return float(roc_auc_score(self.sample.labels, self.margins))


def train(
    sample: Sample,
    types: Mapping[str, str],
    algorithm: str,
    params: Mapping[str, Any],
    restraints: Restraints = _NO_RESTRAINTS,
) -> Fitted:
    return train_and_try(sample, types, algorithm, params, restraints)[0]


def train_and_try(
    sample: Sample, types: Mapping[str, str], algorithm: str, params: Mapping[str, Any], restraints: Restraints
) -> tuple[Fitted, Trial]:
    choices = _SEARCH if algorithm == "auto" else [(name, dict(params)) for name in _DEFAULTS if name == algorithm]
    is_large = len(sample.rows) >= ROWS_FOR_ONE_FIT
    folds = sample.folds(10 if is_large else FOLDS)
    trials = []
    for name, chosen in choices:
        inputs = fit_inputs(sample.rows, types, one_hot=name == "logistic")
        trials.append(_try(candidate_for(name, chosen, inputs, sample, restraints), sample, folds))
        if len(choices) > 1:
            log.info("%s %s has a cross-validated AUC of %.4f.", name, chosen, trials[-1].auc)
    best = max(trials, key=lambda trial: trial.auc) if len(trials) > 1 else trials[0]
    return calibrated(best.fitted if is_large else _fit(best.candidate, sample)[0], best), best


def candidate_for(
    algorithm: Any, params: Mapping[str, Any], inputs: list[Input], sample: Sample, restraints: Restraints
) -> Candidate:
    defaults = _DEFAULTS[algorithm] | dict(restraints.params if algorithm == "xgboost" else {})
    if algorithm == "xgboost" and "min_child_weight" in restraints.params:
        # A tree has about as much weight to divide as there are wins. With few, it could otherwise not split at all.
        rate = float(np.average(sample.expected, weights=sample.weights))
        most = round(len(sample.rows) * rate * (1 - rate) / _ROOM_FOR_LEAVES, 1)
        defaults["min_child_weight"] = min(defaults["min_child_weight"], most)
    directions = [restraints.directions.get(each.feature, 0) for each in inputs]
    if any(directions) and algorithm != "logistic" and not sample.kind.classes:
        defaults["monotone_constraints"] = f"({','.join(map(str, directions))})"
    if not isinstance(sample.kind, Amount):
        return Candidate(algorithm, defaults | dict(params), inputs, sample.kind)
    # Only for an amount may the YAML choose the objective.
    chosen = defaults | sample.kind.objective(sample.targets) | dict(params)
    if (link := link_of(chosen["objective"])) not in ("exp", "identity"):
        raise LeadhiveError(f"The objective {chosen['objective']} does not predict an amount.")
    return Candidate(algorithm, chosen, inputs, sample.kind, "exp" if link == "exp" else "identity")


def calibrated(fitted: Fitted, trial: Trial) -> Fitted:
    if trial.candidate.kind.classes:
        return fitted
    if len(set(trial.sample.targets)) < 2:
        raise NotEnoughDataError("The leads that are kept for calibration all have the same label.")
    return Fitted(fitted.recipe.model_copy(update={"calibration": _calibrate(trial)}), fitted.file)


def _try(candidate: Candidate, sample: Sample, folds: np.ndarray) -> Trial:
    margins, parts, rounds = [], [], []
    for fold in range(FOLDS):
        fitting, validation = sample.where(folds != fold), sample.where(folds == fold)
        if len(validation.rows) and len(set(fitting.targets)) > 1:
            fitted, used_rounds = _fit(candidate, fitting, validation)
            margins.append(fitted.margins(validation.rows))
            parts.append(validation)
            rounds.append(used_rounds)
        if sum(len(part.rows) for part in parts) >= ENOUGH_VALIDATION_ROWS:
            break
    if candidate.algorithm == "xgboost":
        candidate = replace(candidate, params=candidate.params | {"n_estimators": round(float(np.mean(rounds)))})
    return Trial(candidate, np.concatenate(margins), together(parts), fitted)


def _calibrate(trial: Trial) -> Calibration:
    """The weights undo class sampling, so probabilities match the source's rate of conversion."""
    if of_amount := trial.candidate.of_amount:
        # The predicted total is the real one.
        raw = Calibration(of_amount=of_amount).scores(trial.margins)
        real, predicted = (
            float(np.average(each, weights=trial.sample.weights)) for each in (trial.sample.targets, raw)
        )
        slope, intercept = (real / predicted, 0.0) if of_amount == "exp" else (1.0, real - predicted)
        return Calibration(of_amount=of_amount, slope=round(slope, 8), intercept=round(intercept, 8))
    plain = Calibration(of_rate=trial.candidate.algorithm == "random_forest")
    expected, weights = trial.sample.expected, trial.sample.weights / trial.sample.weights.mean()
    platt = LogisticRegression(C=100, tol=1e-8).fit(
        *_won_and_lost(plain.log_odds(trial.margins)[:, None], expected, weights)
    )
    slope, intercept = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    if slope <= 0:
        # No better than chance: every lead gets the base rate, rather than a reversed ranking.
        rate = np.average(expected, weights=weights)
        slope, intercept = 0.0, math.log(rate / (1 - rate))
    return plain.model_copy(update={"slope": round(slope, 8), "intercept": round(intercept, 8)})


def _won_and_lost(inputs: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """For scikit-learn, which takes no chances as labels: such a row counts partly as won, and partly as lost."""
    partly = (chances > 0) & (chances < 1)
    labels, shares = np.r_[chances > 0, np.zeros(partly.sum())], np.where(partly, chances, 1)
    return np.r_[inputs, inputs[partly]], labels, np.r_[weights * shares, (weights * (1 - chances))[partly]]


def _fit(candidate: Candidate, sample: Sample, validation: Sample | None = None) -> tuple[Fitted, int]:
    """The model and its number of rounds. `validation` stops boosting early."""
    candidate = replace(candidate, inputs=learned(candidate.inputs, sample))
    recipe = Recipe(algorithm=candidate.algorithm, params=candidate.params, inputs=candidate.inputs)
    try:
        if candidate.algorithm == "logistic":
            return _fit_logistic(recipe, sample), 0
        # XGBoost only warns of an unknown parameter, and from a callback that cannot raise.
        with xgboost.config_context(verbosity=1), warnings.catch_warnings(record=True, action="always") as warned:
            booster = _fit_trees(candidate, sample, validation)
        if unused := [str(each.message) for each in warned if "are not used" in str(each.message)]:
            raise ValueError(unused[0][unused[0].rfind("Parameters") :])
    except (ValueError, TypeError) as error:
        cause = " ".join(str(error).partition("Stack trace")[0].split())
        raise LeadhiveError(f"{candidate.algorithm} cannot be trained with {candidate.params}: {cause}") from None
    rounds = booster.num_boosted_rounds()
    if candidate.algorithm == "xgboost":
        recipe.params["n_estimators"] = rounds
    return Fitted(recipe, bytes(booster.save_raw("json"))), rounds


def tree_params(candidate: Candidate) -> tuple[dict[str, Any], int]:
    """XGBoost's, and the number of rounds."""
    params: dict[str, Any] = _TREES | candidate.params
    trees = params.pop("n_estimators")
    if candidate.algorithm == "random_forest":
        # One round of unshrunk regression trees makes each leaf a conversion rate, and their sum the mean rate.
        forest = {"objective": "reg:squarederror", "num_parallel_tree": trees, "learning_rate": 1, "reg_lambda": 0}
        return {"colsample_bynode": max(len(candidate.inputs) ** -0.5, 0.35)} | params | forest, 1
    return params | ({} if candidate.of_amount else candidate.kind.objective(np.zeros(0))), trees


def _fit_trees(candidate: Candidate, sample: Sample, validation: Sample | None) -> xgboost.Booster:
    (params, trees), rows = tree_params(candidate), _to_learn_from(candidate, sample, to_fit(candidate.inputs, sample))
    if not validation or candidate.algorithm == "random_forest":
        return xgboost.train(params, rows, trees)
    watched = [(_to_learn_from(candidate, validation, matrix(candidate.inputs, validation.rows)), "validation")]
    history: dict[str, Any] = {}
    stopping = {"early_stopping_rounds": PATIENCE, "evals_result": history, "verbose_eval": False}
    booster = xgboost.train(params, rows, trees, evals=watched, **stopping)
    # `params` may name a metric that is better when higher, so the best round is XGBoost's own.
    scores = np.array([*history["validation"].values()][-1])
    best = scores[booster.best_iteration]
    return booster[: int(np.argmax(abs(scores - best) <= NOISE * abs(best))) + 1]


def _to_learn_from(candidate: Candidate, sample: Sample, values: np.ndarray) -> xgboost.DMatrix:
    return as_dmatrix(candidate.inputs, values, sample.expected, _weights(sample))


def _weights(sample: Sample) -> np.ndarray:
    is_weighted = sample.kind.is_fitted_with_weights or sample.are_open_leads
    return sample.weights / sample.weights.mean() if is_weighted else np.ones(len(sample.rows))


def _fit_logistic(recipe: Recipe, sample: Sample) -> Fitted:
    inputs, scaling = standardized(recipe.inputs, sample)
    fit = LogisticRegression(**{"max_iter": 1000, "random_state": 0, **recipe.params})
    fit.fit(*_won_and_lost(inputs, sample.expected, _weights(sample)))
    return as_logistic(recipe, scaling | {"weights": fit.coef_[0].tolist(), "intercept": fit.intercept_[0]})


def standardized(model_inputs: list[Input], sample: Sample) -> tuple[np.ndarray, dict[str, Any]]:
    """The inputs, and each one's `fill`, `mean` and `scale`."""
    inputs, width = to_fit(model_inputs, sample, np.float64), len(model_inputs)
    fill, mean, scale = np.zeros(width), np.zeros(width), np.ones(width)
    for position, column in enumerate(inputs.T):
        absent = np.isnan(column)
        if model_inputs[position].kind in ("number", "rate") and not absent.all():
            column[absent] = fill[position] = np.median(column[~absent])
            mean[position], scale[position] = column.mean(), column.std() or 1
        np.nan_to_num(column, copy=False)
    inputs -= mean
    inputs /= scale
    return inputs, {"fill": fill.tolist(), "mean": mean.tolist(), "scale": scale.tolist()}


def as_logistic(recipe: Recipe, weights: Mapping[str, Any]) -> Fitted:
    linear = Weights.model_validate(weights)
    names = [model_input.name for model_input in recipe.inputs]
    model = logistic_model(
        names, linear.weights, linear.intercept, fill=linear.fill, mean=linear.mean, scale=linear.scale
    )
    return Fitted(recipe.model_copy(update={"linear": linear}), dump_linear(model))
