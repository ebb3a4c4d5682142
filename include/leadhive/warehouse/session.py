"""One session on the warehouse: renders templates, logs them and runs them."""

import logging
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from cachetools import TTLCache

from leadhive.errors import LeadhiveError
from leadhive.templating.quoting import Query as Query
from leadhive.templating.rendering import macros, render
from leadhive.warehouse.client import Cancel, Client
from leadhive.warehouse.dialect import dialect_of
from leadhive.warehouse.server_errors import SqlError

log = logging.getLogger(__name__)

SCRATCH_PREFIX = "leadhive_scratch_"
_TOKEN_TIME = "%Y%m%d%H%M%S%f"
_LOGGED_LINE_LENGTH = 400
_LOGGED_LINES = 200
_HIDDEN = "-- not shown, since it may hold values of a private tag, or people's ids"

_REMEMBERED_SECONDS = 10
_NAMED_TABLE = re.compile(r"`\w+`\.`\w+`")

Row = dict[str, Any]


def new_token() -> str:
    """Names the working data of one attempt. The time in it lets housekeeping tell what was left behind."""
    return f"{datetime.now(UTC):{_TOKEN_TIME}}_{secrets.token_hex(3)}"


def token_time(text: str) -> datetime | None:
    """When the token in `text` was made."""
    found = re.search(r"(\d{20})_[0-9a-f]{6}", text)
    return datetime.strptime(found[1], _TOKEN_TIME).replace(tzinfo=UTC) if found else None


class Warehouse:
    def __init__(
        self,
        connection_id: str,
        database: str,
        settings: Mapping[str, str] | None = None,
        overrides: Path | None = None,
    ) -> None:
        self.database = database
        self.client = Client(connection_id)
        # The temporary ones that the session has. Spark refuses to create one twice.
        self.functions: set[str] = set()
        # Each text that these templates have been rendered to.
        self.watched: dict[str, list[str]] = {}
        # Set once a statement may hold a private tag's values. From then on, only the templates' names are logged.
        self.hides_statements = False
        # What the server has said of tables, once `remember` is called.
        self._answers: MutableMapping[str, list[Row]] | None = None
        self._overrides = overrides
        self._scratch_tables: list[str] = []
        try:
            self.product = self.client.product()
            self.dialect = dialect_of(*self.product, self.setting)
            self._apply_settings(settings or {})
        except LeadhiveError:
            self.client.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for table in list(self._scratch_tables):
            if self.client.is_usable:
                with suppress(LeadhiveError):  # Housekeeping removes what stays.
                    self.drop(table)
        self.client.close()

    def own(self, table: str) -> str:
        return f"{self.database}.{table}"

    def render(self, template: str, /, **variables: object) -> Query:
        query = render(template, self._overrides, dialect=self.dialect, **variables)
        self.watched.get(template, []).append(_HIDDEN if self.hides_statements else query)
        return query

    def macros(self, template: str) -> Any:
        return macros(template, self._overrides)

    def is_replaced(self, template: str) -> bool:
        """Whether the config folder has its own version."""
        return bool(self._overrides and (self._overrides / template).exists())

    def run(self, template: str, /, **variables: object) -> None:
        self.execute(self.render(template, **variables))

    def rows(self, template: str, /, **variables: object) -> list[Row]:
        return self.fetch(self.render(template, **variables))

    def remember(self) -> None:
        """For a task, whose parts each ask about the same few tables."""
        self._answers = TTLCache(1000, _REMEMBERED_SECONDS)

    def about_tables(self, template: str, /, **variables: object) -> list[Row]:
        """As `rows`, where it does no harm to miss what another session has changed in the last seconds."""
        if self._answers is None:
            return self.rows(template, **variables)
        if (found := self._answers.get(key := self.render(template, **variables))) is None:
            found = self._answers[key] = self.rows(template, **variables)
        return found

    def row(self, template: str, /, **variables: object) -> Row:
        (only,) = self.rows(template, **variables)
        return only

    def execute(self, sql: str, on_start: Callable[[str], object] | None = None) -> None:
        self._forget(sql)
        with self._statement(sql, on_start):
            pass

    def fetch(self, sql: str) -> list[Row]:
        with self.stream(sql) as (names, batches):
            return [dict(zip(names, row, strict=True)) for batch in batches for row in batch]

    @contextmanager
    def stream(self, sql: str) -> Iterator[tuple[list[str], Iterator[list[tuple[Any, ...]]]]]:
        """The column names, and the rows in batches."""
        with self._statement(sql) as cursor:
            # Hive names the columns of SELECT * as table.column.
            names = [re.sub(r"^\w+\.(?=\w+$)(?!\d+$)", "", column[0]) for column in cursor.description or []]
            yield names, iter(cursor.fetchmany, []) if names else iter([])

    def first_kind(self, sql: str) -> str:
        """The type of a query's first column, without its size."""
        with self._statement(sql) as cursor:
            return str(cursor.description[0][1]).removesuffix("_TYPE").lower()

    def cancel_earlier(self, operation: str) -> Cancel:
        """Cancels a statement that another session left running."""
        return self.client.cancel_operation(operation)

    def scratch_name(self) -> str:
        """A name for a table that is dropped when the session ends."""
        self._scratch_tables.append(self.own(SCRATCH_PREFIX + new_token()))
        return self._scratch_tables[-1]

    def scratch(self, query: str) -> str:
        """Writes the rows of `query` to a table that lasts as long as the session, and returns its name."""
        table = self.scratch_name()
        self.run("warehouse/create_scratch.sql", table=table, query=query)
        return table

    def for_one_read(self, query: Query) -> str:
        """What to put in a table's place: the query itself, or a copy if the server would repeat its columns."""
        self.tune(wanted := self.dialect.layer_settings)
        return query if all(self.setting(key) == value for key, value in wanted.items()) else self.scratch(query)

    def named(self, query: str) -> str:
        """A name to read `query` by: a temporary view where the server has those, and else a copy."""
        if not self.dialect.has_temporary_views:
            return self.scratch(query)
        view = SCRATCH_PREFIX + new_token()
        self.run("warehouse/create_view.sql", view=view, query=query)
        return view

    def properties(self, table: str) -> dict[str, str]:
        rows = (row.values() for row in self.about_tables("warehouse/show_properties.sql", table=table))
        return {str(key).strip(): str(value).strip() for key, value in rows}

    def would_leave_files(self, table: str) -> bool:
        """Whether dropping from this table keeps files that are leadhive's to remove."""
        if self.dialect.purges_external_tables:
            return False
        with suppress(SqlError):  # It is gone.
            found = self.properties(table)
            return found.get("EXTERNAL") == "TRUE" and found.get("external.table.purge") == "true"
        return False

    def drop(self, table: str) -> None:
        """Removes a table with its files."""
        leaves_files = self.would_leave_files(table)
        self.run("warehouse/drop_table.sql", table=table)
        if leaves_files:
            self.run("warehouse/take_over_folder.sql", table=table)
            self.run("warehouse/drop_table.sql", table=table)
        if table in self._scratch_tables:
            self._scratch_tables.remove(table)

    def setting(self, key: str) -> str | None:
        """In lower case, or None if the server does not tell."""
        with suppress(SqlError), self.client.statement(render("warehouse/show_setting.sql", key=key), key) as cursor:
            # Spark gives the key and the value, Hive key=value.
            return str(cursor.fetchone()[-1]).removeprefix(f"{key}=").lower()
        return None

    @contextmanager
    def in_role(self) -> Iterator[None]:
        """Takes up the connection's role, if it names one, for no longer than the block."""
        if role := self.client.connector.extras.role:
            self.run("warehouse/set_role.sql", role=role)
        try:
            yield
        finally:
            if role and self.client.is_usable:
                self.run("warehouse/set_role.sql", role=None)

    def tune(self, settings: Mapping[str, str]) -> None:
        """Applies each setting that the server allows, for the rest of the session."""
        for key, value in settings.items():
            self._try_to_set(key, value)

    def _forget(self, sql: str) -> None:
        """What a statement may change: the table that it names first, or else anything."""
        changed, is_of_tables = "".join(_NAMED_TABLE.findall(sql)[:1]), sql.startswith(("CREATE", "DROP"))
        for key in list(self._answers or ()):
            if self._answers and (changed in key or (is_of_tables and not _NAMED_TABLE.search(key))):
                self._answers.pop(key, None)

    def _apply_settings(self, own: Mapping[str, str]) -> None:
        self.tune(self.dialect.session_settings)
        # The user's own settings, such as a queue, are not optional.
        for key, value in own.items():
            self.run("warehouse/set.sql", key=key, value=value)
        for key, value in self.dialect.required_settings.items():
            needed = f"{key} must be {value}, since results depend on it."
            if own.get(key, value).lower() != value:
                raise LeadhiveError(f"{needed} Remove it from `session_settings`.")
            if not self._try_to_set(key, value) and self.setting(key) != value:
                raise LeadhiveError(
                    f"{needed} Start {self.client.connector.server} with that value, or allow SET for it: on the "
                    "server, and with run_set_variable_statements in the connection's extra."
                )

    def _try_to_set(self, key: str, value: str) -> bool:
        if not self.client.connector.extras.run_set_variable_statements:
            return False
        try:
            with self.client.statement(self.render("warehouse/set.sql", key=key, value=value), key):
                return True
        except SqlError:
            log.info("The server does not allow setting %s.", key)
            return False

    @contextmanager
    def _statement(self, sql: str, on_start: Callable[[str], object] | None = None) -> Iterator[Any]:
        name = sql.template if isinstance(sql, Query) else "The statement"
        log.info("Running %s:\n%s", name, _HIDDEN if self.hides_statements else shorten(sql))
        started = time.monotonic()
        with self.client.statement(str(sql), name, on_start) as cursor:
            yield cursor
        log.info("Done in %.1f s.", time.monotonic() - started)


def shorten(sql: str) -> str:
    """Cuts the long lines and the middle of a long statement, which only model SQL and lists of values have."""
    lines = [
        line if len(line) <= _LOGGED_LINE_LENGTH else f"{line[:200]} /* ... {len(line) - 200:,} more characters */"
        for line in sql.splitlines()
    ]
    if len(lines) > _LOGGED_LINES:
        half = _LOGGED_LINES // 2
        lines[half:-half] = [f"/* ... {len(lines) - _LOGGED_LINES:,} more lines */"]
    return "\n".join(lines)
