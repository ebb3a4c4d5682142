"""The operator for a team's own SQL, in its own DAG."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from airflow.sdk import Context

from leadhive.config.loader import load_project
from leadhive.errors import LeadhiveError, TransientError
from leadhive.operators.step import StepOperator
from leadhive.sources.table import CAPTURE_SUFFIX, SourceTable
from leadhive.warehouse.publishing import is_pending, publish, read_published
from leadhive.warehouse.run import Run
from leadhive.warehouse.tables import LOADED_PROPERTY, Table, columns_of, ensure, own_tables
from leadhive.warehouse.writing import count, read

_NAME = re.compile(r"[a-z][a-z0-9_]{0,79}")
_OWN_TABLES = ("leadhive_", "audience_", "tag_", "realtime_", "user_tags_", "user_profile_", "correlation_")
_OWN_VARIABLES = {"day", "dialect"}


class PublishSqlOperator(StepOperator):
    """Publishes the rows of a SELECT as the run's day of `table`, and returns their number.

    `sql` is a template in the `sql` folder of `config_dir`. It is given `day`, the `variables`, and a query for the
    day's rows of each source or published table in `reads`, under that name.
    """

    template_fields: Sequence[str] = ("variables",)

    def __init__(
        self,
        *,
        config_dir: Path | str,
        sql: str,
        table: str,
        reads: Sequence[str] = (),
        variables: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        project, self.variables = load_project(config_dir), dict(variables or {})
        if isinstance(reads, str) or not all(map(_NAME.fullmatch, [table, *reads])):
            raise LeadhiveError(
                "`table` is a name of a-z, 0-9 and _, with no database. `reads` is a list of such names."
            )
        taken = (*_OWN_TABLES, *(f"{scorer}_" for scorer in project.scorers))
        if f"{table}_".startswith(taken) or table.endswith(CAPTURE_SUFFIX):
            raise LeadhiveError(f"leadhive keeps names such as {table} for its own tables. Choose another.")
        if twice := _OWN_VARIABLES & {*reads, *self.variables} | set(reads) & set(self.variables):
            raise LeadhiveError(f"The template already has a variable {min(twice)}. Choose another name.")
        self._sql, self._inputs, self._table = sql, reads, f"{project.database}.{table}"
        tables = [
            project.sources[name].table if name in project.sources else f"{project.database}.{name}" for name in reads
        ]
        kwargs |= {"max_active_tis_per_dag": 1}
        super().__init__(
            project=project, step=self._publish, sql=[sql], reads=tables, publishes=[self._table], **kwargs
        )

    def execute(self, context: Context) -> Any:
        # Airflow runs a copy of the task, and it is the copy's `variables` that it has rendered.
        self.step = self._publish
        return super().execute(context)

    def _publish(self, run: Run) -> int:
        warehouse, inputs = run.warehouse, {name: _rows_of(run, name) for name in self._inputs}
        computed = warehouse.scratch(warehouse.render(self._sql, day=run.day, **inputs, **self.variables))
        columns = [column for column in columns_of(warehouse, computed) if column.name != "p_date"]
        if self._table in own_tables(warehouse) and LOADED_PROPERTY in warehouse.properties(self._table):
            raise LeadhiveError(f"{self._table} holds a loaded file. Choose another table.")
        table, rows = Table(self._table, f"Made by {self._sql}", columns), read(warehouse, computed, {})
        ensure(warehouse, table)
        if not (row_count := count(warehouse, rows)):
            run.warn(self._sql, f"{self._sql} gave no rows for {run.day}.", "Check its conditions and its inputs.")
        publish(run, table, rows, row_count)
        return row_count


def _rows_of(run: Run, name: str) -> str:
    if name in run.project.sources:
        source = SourceTable(run, name)
        if awaited := source.awaited(run.day, can_wait=True):
            raise TransientError(f"{name} does not have {awaited} yet.")
        return source.rows(run.day)
    table = run.warehouse.own(name)
    if is_pending(run, table) or not (rows := read_published(run, table, run.day)):
        raise TransientError(f"{name} is not a source, and {run.day} is not yet published in {table}.")
    return rows
