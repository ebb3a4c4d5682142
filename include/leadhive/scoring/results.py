"""What a scorer's tasks hand on to the next ones, as their XComs."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from leadhive.errors import LeadhiveError
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.writing import read


class Written(BaseModel):
    """A partition of a working table."""

    table: str
    partition: dict[str, str]

    def read(self, run: Run) -> Query:
        return read(run.warehouse, self.table, self.partition)


class Featurized(Written):
    rows: int
    checksum: int
    labelled: int = 0
    has_overrides: bool
    # The features that from_events stood for.
    derived: list[str] = []
    zero_is_open: bool = False
    # Whether the partition has only a sample, so that later tasks read the source again.
    is_sample: bool
    # How many leads have each feature that may have gone missing.
    filled: dict[str, int] = {}


class Trained(BaseModel):
    model_version: str
    algorithm: str = ""
    auc: float | None = None
    likely_leaks: list[str] = []
    # Which way it was learned, and what must be said beside its AUC.
    learned: str = ""
    cautions: list[str] = []
    report: str = ""
    # Where the model needs other features than featurize made.
    featured: Featurized | None = None


class Counts(BaseModel):
    """The row of check_predicted.sql."""

    row_count: int
    checksum: int
    without_score: int
    open_leads: int = 0
    # Of those, by the default bounds.
    open_a_or_b: int = 0
    # Rising or falling.
    moved: int = 0


class Predicted(Written):
    backend: str
    # The score from which on the predictions have their reasons.
    explained_from: float | None
    # The earlier day's leads, where they are costly to work out.
    earlier: Written | None = None
    counts: Counts


Result = TypeVar("Result", bound=BaseModel)


def result_of(run: Run, task: str, kind: type[Result]) -> Result:
    try:
        return kind.model_validate(run.result_of(task))
    except ValidationError:
        raise LeadhiveError(f"This run has no usable result of {task}. Clear it from featurize.") from None


def as_xcom(result: BaseModel) -> dict[str, Any]:
    return result.model_dump(mode="json")
