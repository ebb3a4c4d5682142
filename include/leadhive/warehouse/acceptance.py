"""Stops a run on what is almost surely broken, unless someone has accepted it as a real change."""

import logging
from typing import Literal

from leadhive.errors import LeadhiveError
from leadhive.warehouse.marks import Marks
from leadhive.warehouse.run import Run

log = logging.getLogger(__name__)

Change = Literal["fewer_rows", "list_size", "missing_values", "no_match", "worse_model"]
HOW_TO_ACCEPT = " If this is as it should be, trigger the DAG with `accept` set to"


class ImplausibleError(LeadhiveError):
    def __init__(self, change: Change, problem: str) -> None:
        super().__init__(f'{problem}{HOW_TO_ACCEPT} ["{change}"].')


def stop_unless_accepted(run: Run, change: Change, problem: str, of: str | None = None, *, lasts: bool = False) -> None:
    """An acceptance is remembered for `of`, so that reruns go through: on the run's day or, if it `lasts`, on any."""
    marks, mark = Marks(run.warehouse), f"accepted__{change}__{of}"
    if change in (run.params.get("accept") or ()):
        marks.add([(mark, run.day)] if of else [])
    else:
        days = marks.days(mark) if of else set()
        if not (days if lasts else run.day in days):
            raise ImplausibleError(change, problem)
    log.warning("%s That was accepted.", problem)
