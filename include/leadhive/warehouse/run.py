"""What every step of a DAG is given."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from leadhive.config.project import Project
from leadhive.warehouse.session import Warehouse
from leadhive.warehouse.state import RunWarning, State

log = logging.getLogger(__name__)


def connect(project: Project, kind: type[Warehouse] = Warehouse) -> Warehouse:
    return kind(project.connection, project.database, project.session_settings, project.templates)


@dataclass(frozen=True)
class Run:
    project: Project
    warehouse: Warehouse
    day: date
    params: Mapping[str, Any] = field(default_factory=dict)
    is_backfill: bool = False
    # The same on every try of a task, and different for every run.
    key: str = ""
    triggered_by: str | None = None
    # What an earlier task of this run returned, by task id.
    result_of: Callable[[str], Any] = field(default=lambda _: None)
    # Each is called if the task is stopped, to end a job outside the warehouse.
    on_stop: list[Callable[[], object]] = field(default_factory=list)
    warnings: list[RunWarning] = field(default_factory=list)
    # Airflow's backfill form drops what was typed unless a box is ticked, so no params need not mean the defaults.
    may_have_lost_params: bool = False
    # Whether what the events add up to is stored, since the next day's trends will need it again.
    keeps_windows: bool = False
    # By source or cache: the day up to which this run has looked for changed events, and need not look again.
    looked_until: dict[str, date] = field(default_factory=dict)

    def warn(self, about: str, text: str, advice: str, *, is_problem: bool = False, is_lasting: bool = False) -> None:
        """Logs it. When the task ends, it is kept for the first page, the digest and `leadhive status`."""
        log.warning("%s %s", text, advice)
        level: Literal["warning", "problem"] = "problem" if is_problem else "warning"
        self.warnings.append(RunWarning(about=about, text=text, advice=advice, level=level, is_lasting=is_lasting))

    @property
    def state(self) -> State:
        return State(self.project)
