"""Reads an imported tag as of a day."""

from collections.abc import Iterable, Mapping
from datetime import date

from leadhive.config.tags import Imported
from leadhive.tags.schema import TagTables
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.tables import ensure, if_created, partitions

NEVER = "never"
SQL_TYPES = {"flag": "boolean", "boolean": "boolean", "number": "double", "text": "string", "date": "date"}


def holding(imports: Iterable[Mapping[str, str]], day: date, expires_after: int | None) -> list[str]:
    """The imports that hold on `day`, oldest first. One that was replaced does not come back when the later expires."""
    names: list[str] = []
    for each in sorted(imports, key=lambda each: (each["p_date"], each["p_import"])):
        age = (day - date.fromisoformat(each["p_date"])).days
        if age < 0:
            break
        if each["p_mode"] == "replace":
            names.clear()
        is_over = each["p_until"] != NEVER and day > date.fromisoformat(each["p_until"])
        if not is_over and not (expires_after and age >= expires_after):
            names.append(each["p_import"])
    return names


def imports_of(run: Run, name: str) -> list[dict[str, str]]:
    """The partitions, in the order in which they take effect."""
    table = TagTables(run.project).imported.name
    found = if_created(run.warehouse, table, lambda: partitions(run.warehouse, table, tag=name))
    return sorted(found, key=lambda each: (each["p_date"], each["p_import"]))


def replaced_on(imports: Iterable[Mapping[str, str]], day: date) -> str | None:
    """The first later day from which an import of this day has no effect."""
    return min(
        (each["p_date"] for each in imports if each["p_mode"] == "replace" and each["p_date"] > str(day)), default=None
    )


def imported_values(run: Run, name: str, tag: Imported) -> Query:
    table = TagTables(run.project).imported
    ensure(run.warehouse, table)
    imports = holding(imports_of(run, name), run.day, tag.expires_after)
    return run.warehouse.render(
        "tags/imported.sql", table=table.name, name=name, imports=imports, type=SQL_TYPES[tag.type]
    )
