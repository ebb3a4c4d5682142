"""A session that runs a step's reads and none of its writes, for `leadhive render`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from leadhive.warehouse.client import Cancel
from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.session import Row, Warehouse
from leadhive.warehouse.tables import Table

# Stands for the working partition of a task that has not run.
UNWRITTEN = "not_written_yet"
_TABLE = re.compile(r"`\w+`\.`\w+`")


class NeedsAWrite(Exception):
    """The step cannot go on without rows that were not written."""


class DryRun(Warehouse):
    def __init__(self, *arguments: Any) -> None:
        self._unwritten = {UNWRITTEN}
        self._uncreated: dict[str, Table] = {}
        super().__init__(*arguments)

    def run(self, template: str, /, **variables: object) -> None:
        if isinstance(table := variables.get("table"), Table):
            self._uncreated[table.name] = table
        super().run(template, **variables)

    def execute(self, sql: str, on_start: Callable[[str], object] | None = None) -> None:
        if getattr(sql, "template", None) == "warehouse/set.sql":
            super().execute(sql)
        else:
            self._unwritten.update(_TABLE.findall(sql)[:1])

    def named(self, query: str) -> str:
        """Always a table, so that a read of it is known to need a write."""
        return self.scratch(query)

    def cancel_earlier(self, operation: str) -> Cancel:
        return Cancel.DONE

    def rows(self, template: str, /, **variables: object) -> list[Row]:
        if template == "warehouse/describe.sql" and (table := self._uncreated.get(str(variables["table"]))):
            return [{"col_name": column.name, "data_type": column.type} for column in table.columns]
        if not template.startswith("warehouse/show_"):
            return super().rows(template, **variables)
        # What no run has created yet is empty.
        with suppress(SqlError):
            return super().rows(template, **variables)
        return []

    @contextmanager
    def _statement(self, sql: str, on_start: Callable[[str], object] | None = None) -> Iterator[Any]:
        if not sql.startswith("SHOW ") and any(name in sql for name in self._unwritten):
            raise NeedsAWrite
        with super()._statement(sql, on_start) as cursor:
            yield cursor
