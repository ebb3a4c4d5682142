"""The held-out figures that are stored with a model."""

import math
from itertools import pairwise
from typing import Any

from pydantic import BaseModel

Curve = list[tuple[float, float]]


class GradeResult(BaseModel):
    grade: str
    # As many leads as would measure the rate as well as the weighted sample does.
    leads: int
    conversion_rate: float | None


class Accounts(BaseModel):
    """How the chances of an account's leads combine, and how true that came for held-out accounts of several leads."""

    # 0 where the leads share one outcome, so that only the best counts, and 1 where they are independent.
    independence: float = 0
    measured: int = 0
    auc: float | None = None
    predicted_rate: float | None = None
    real_rate: float | None = None
    rate_if_independent: float | None = None


class Evaluation(BaseModel):
    auc: float | None = None
    # Of calling the newest leads first.
    auc_newest_first: float | None = None
    # The mean prediction and the rate of wins, and how many leads those wins are.
    predicted_rate: float | None = None
    real_rate: float | None = None
    wins: int = 0
    gini: float | None = None
    log_loss: float | None = None
    brier: float | None = None
    accuracy: float | None = None
    # For an amount, whose `auc` is that of being above zero.
    mae: float | None = None
    rmse: float | None = None
    top_tenth_share: float | None = None
    # The mean predicted and real amount of each tenth, the best first.
    deciles: Curve = []
    # Rows are true labels, columns predicted ones. Weighted, as the accuracy is.
    confusion: list[list[int]] = []
    roc: Curve = []
    lift: Curve = []
    calibration: Curve = []
    # The share of the wins in a share of the leads, best first and newest first.
    gains: Curve = []
    gains_newest_first: Curve = []
    grades: list[GradeResult] = []
    # By the default shares, in case the scorer turns to them.
    grades_by_shares: list[GradeResult] = []
    # The lower bounds, and the YAML's `grades`, that those figures are for.
    bounds: list[float] = []
    graded_by: dict[str, Any] | None = None

    @property
    def ranking(self) -> float | None:
        """The AUC or, for an amount, the area under its gains, which is also 0.5 for guessing."""
        if self.rmse is None or not self.gains:
            return self.auc
        return sum((right - left) * (low + high) / 2 for (left, low), (right, high) in pairwise(self.gains))

    @property
    def cautions(self) -> dict[str, str]:
        """What must be said wherever the AUC is shown, by what it is about."""
        found, predicted, real = {}, self.predicted_rate, self.real_rate
        if self.auc is not None and self.auc_newest_first is not None and self.auc <= self.auc_newest_first:
            found["ranking"] = (
                f"It does not beat calling the newest leads first, which has an AUC of {self.auc_newest_first:.3f}."
            )
        # Far off, and by more than three times what chance gives with this many wins.
        if predicted and real and abs(math.log(predicted / real)) > max(math.log(1.5), 3 / math.sqrt(self.wins)):
            found["calibration"] = (
                f"It predicted {predicted:.1%} for held-out leads, and {real:.1%} were won. If wins were not recorded "
                "from the start, set the label's `since`. Otherwise the rate has changed: leave older leads out with "
                "`train_where`."
            )
        return found

    def conversion(self, *, by_shares: bool = False) -> list[dict[str, Any]]:
        """In the columns of the grade counts."""
        return [
            {"grade": row.grade, "holdout_leads": row.leads, "conversion_rate": row.conversion_rate}
            for row in (self.grades_by_shares if by_shares else self.grades)
        ]
