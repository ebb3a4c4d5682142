"""Grades verified probabilities."""

import math

from leadhive.backends import Explained, reasons
from leadhive.config.scorers import Bounds, TopShares
from leadhive.models.leads import Leads
from leadhive.models.prediction import encoded
from leadhive.models.versions import Version
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, Warehouse


def lower_bounds(warehouse: Warehouse, grades: Bounds | TopShares, predicted: str, row_count: int) -> list[float]:
    if isinstance(grades, Bounds):
        return grades.in_order
    found = warehouse.row("models/share_bounds.sql", predicted=predicted, shares=grades.top.in_order, total=row_count)
    return [math.inf if bound is None else bound for bound in found.values()]


def graded(run: Run, leads: Leads, version: Version, featured: str, predicted: str, row_count: int) -> Query:
    scorer = leads.scorer
    bounds = lower_bounds(run.warehouse, scorer.grades, predicted, row_count)
    explained = None
    if scorer.reasons:
        chosen = run.warehouse.render(
            "models/to_explain.sql", featured=featured, predicted=predicted, bounds=bounds, grades=scorer.reasons
        )
        recipe = version.metadata.recipe
        shown = {feature: f"leadhive_value_{position}" for position, feature in enumerate(recipe.features)}
        features = [
            Explained(
                feature,
                tuple(each.name for each in recipe.inputs if each.feature == feature),
                column,
                is_text=version.metadata.types[feature] == "category",
            )
            for feature, column in shown.items()
        ]
        inputs = run.warehouse.scratch(encoded(run, version, chosen, shown=shown))
        explained = reasons(run.warehouse, version.file, inputs, features)
    return run.warehouse.render(
        "models/grade.sql",
        predicted=predicted,
        bounds=bounds,
        version=version.metadata,
        last_start=leads.last_start(run.day) if scorer.label.event else None,
        since=scorer.label.since,
        reasons=explained,
        trend=scorer.trend,
    )
