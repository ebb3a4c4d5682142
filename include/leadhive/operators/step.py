"""The operator that runs one step on the warehouse, and shows its SQL."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from airflow.sdk import Context

from leadhive.operators.base import WarehouseTask
from leadhive.operators.timetable import EndOfDayTimetable
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import shorten


class StepOperator(WarehouseTask):
    """Calls `step(run)`. What that returns is the task's XCom. Each template in `sql` is a template field."""

    # The SQL depends on what the server answers, so it is known only afterwards.
    overwrite_rtif_after_execution = True

    def __init__(self, *, step: Callable[[Run], Any], sql: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.step = step
        self.templates = {name: f"{PurePosixPath(name).stem}_sql" for name in sql}
        self.template_fields = (*self.templates.values(), *self.template_fields)
        self.template_fields_renderers = dict.fromkeys(self.templates.values(), "sql")  # type: ignore[misc]
        for name, field in self.templates.items():
            setattr(self, field, f"-- {name} is shown here once the task has run")

    def execute(self, context: Context) -> Any:
        with self._run(context) as run:
            self._announce_day(context, run)
            run.warehouse.watched = {name: [] for name in self.templates}
            try:
                return self.step(run)
            finally:
                for name, text in shown(run.warehouse.watched, "was not needed in this run").items():
                    setattr(self, self.templates[name], text)

    def _announce_day(self, context: Context, run: Run) -> None:
        """A scheduled run's Asset events carry its day as their partition key. A triggered run's get it here."""
        if not isinstance(self.dag.timetable, EndOfDayTimetable) or context["dag_run"].partition_key:
            return
        for outlet in self.outlets:
            # Airflow 3.2 has no such set. The event without a key starts the DAGs that have `schedule=[asset]`.
            keys: set[str | None] = getattr(context["outlet_events"][outlet], "partition_keys", set())
            keys.update({run.day.isoformat(), None})


def shown(watched: Mapping[str, Sequence[str]], why_not: str) -> dict[str, str]:
    """Each template's texts under its name, with a model's long lines cut."""
    return {
        name: "\n\n".join(f"-- {name}\n{shorten(text)};" for text in dict.fromkeys(texts)) or f"-- {name} {why_not}"
        for name, texts in watched.items()
    }
