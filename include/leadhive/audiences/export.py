"""The step of the export_audience DAG."""

import io
import logging
import tempfile
from datetime import date
from pathlib import Path
from typing import Any

from leadhive.audiences.filters import Condition, read_filter
from leadhive.config.base import suggest
from leadhive.config.days import parse_day
from leadhive.config.lineage import Lineage
from leadhive.config.project import Project
from leadhive.errors import LeadhiveError
from leadhive.models.schema import ScorerTables
from leadhive.profiles.steps import best_lead
from leadhive.tags.schema import TagTables
from leadhive.warehouse import storage
from leadhive.warehouse.acceptance import stop_unless_accepted
from leadhive.warehouse.publishing import publish, published_days, read_published
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.tables import Table, columns_of, describe, ensure
from leadhive.warehouse.writing import count, read

log = logging.getLogger(__name__)

USERS = "users"
AUDIENCE_PREFIX = "audience_"
DEFAULT_NAME = "export"
MAX_FILE_ROWS = 5_000_000
_LARGEST_HEADER_BYTES = 1_000_000


def check_params(project: Project, params: dict[str, Any]) -> None:
    of, condition, known = params["of"], read_filter(params["filter"]), Lineage(project).tag_of_column
    tags, scorers = _tags_read(condition, params["columns"] or []), _scorers_read(condition, of)
    for tag in tags:
        if tag not in known:
            raise LeadhiveError(f"There is no tag {tag}. {suggest(tag, known)}")
    for scorer in scorers:
        if scorer not in project.graded_scorers:
            raise LeadhiveError(f"There is no scorer {scorer} with grades. {suggest(scorer, project.graded_scorers)}")
    for scorer in scorers + ([of] if of != USERS and (tags or scorers) else []):
        if not project.user_column(source := project.source_of(scorer)):
            raise LeadhiveError(f"The leads of {scorer} are not linked to users. Set sources.{source}.user.")
    if params["since"]:
        parse_day(params["since"], "since")


def export(run: Run) -> dict[str, Any]:
    """Selects the audience and writes it to a file or a table."""
    params, warehouse = run.params, run.warehouse
    since = parse_day(params["since"]) if params["since"] else None
    if since and since >= run.day:
        raise LeadhiveError(f"`since` is {since}. It must be before the audience's day, {run.day}.")
    condition, columns = read_filter(params["filter"]), list(dict.fromkeys(params["columns"] or []))
    id_column, own_columns = ("user_id", []) if params["of"] == USERS else ("id", ["grade", "probability"])
    table = warehouse.scratch(
        warehouse.render(
            "audiences/audience.sql",
            today=_members(run, condition, columns, run.day),
            earlier=_members(run, condition, [], since) if since else None,
            id_column=id_column,
            columns=own_columns + columns,
        )
    )
    rows = read(warehouse, table, {})
    report: dict[str, Any] = {"rows": count(warehouse, rows)}
    if since:
        sizes = {row["change"]: row["members"] for row in warehouse.rows("audiences/sizes.sql", rows=rows)}
        report |= {change: sizes.get(change, 0) for change in ("joined", "stayed", "left")}
    name = _own_name(run)
    if params["format"] == "table":
        target = Table(warehouse.own(AUDIENCE_PREFIX + name), "An audience", columns_of(warehouse, table))
        ensure(warehouse, target)
        if not report["rows"] and (before := read_published(run, target.name, run.day)):
            _refuse_emptying(run, target.name, count(warehouse, before) > 0)
        publish(run, target, rows, report["rows"])
        report["table"] = target.name
    else:
        report["file"] = _write_file(run, name, rows, id_column, report["rows"])
    log.info("Exported %s.", report)
    return report


def _own_name(run: Run) -> str:
    """The default name is the first user's who takes it on a day. Anyone else gets their login added to it."""
    from leadhive.files import snake_case

    name, user = run.params["name"], run.triggered_by
    if name != DEFAULT_NAME or not user:
        return str(name)
    owner = run.artifacts / "export_owners" / f"{run.day}.{run.params['format']}"
    if not owner.exists():
        owner.write_bytes(user.encode())
    return DEFAULT_NAME if owner.read_bytes() == user.encode() else snake_case(f"{DEFAULT_NAME} {user}")[:60]


def _refuse_emptying(run: Run, name: str, has_rows: bool) -> None:
    if has_rows:
        problem = f"The filter selects nobody, so {name} would lose its rows. Check the filter, or choose another name."
        stop_unless_accepted(run, "fewer_rows", problem)


def _has_rows(file: storage.Location) -> bool:
    from python_calamine import CalamineWorkbook

    if file.size() > _LARGEST_HEADER_BYTES:
        return True
    if file.name.endswith(".csv"):
        return len(file.read_bytes().splitlines()) > 1
    return CalamineWorkbook.from_filelike(io.BytesIO(file.read_bytes())).get_sheet_by_index(0).height > 1


def _tags_read(condition: Condition, columns: list[str]) -> list[str]:
    return [*columns, *(leaf.tag for leaf in condition.leaves() if leaf.tag)]


def _scorers_read(condition: Condition, of: str) -> list[str]:
    """Those that are reached through a user."""
    return sorted({leaf.scorer for leaf in condition.leaves() if leaf.scorer} - {of})


def _members(run: Run, condition: Condition, columns: list[str], day: date) -> Query:
    def published(table: str) -> Query:
        if day not in (days := published_days(run, table)):
            latest = f"The latest is {max(days)}." if days else "Run its DAG first."
            raise LeadhiveError(f"{day} is not published in {table}. {latest}")
        return read(run.warehouse, table, {"p_date": day})

    of, profile = run.params["of"], TagTables(run.project).profile
    tags, scorers = _tags_read(condition, columns), _scorers_read(condition, of)
    profiles = published(profile) if tags or of == USERS else None
    kinds = describe(run.warehouse, profile).kinds if profiles else {}
    if new := [tag for tag in tags if tag not in kinds]:
        raise LeadhiveError(f"{profile} has no {new[0]} yet. Run user_tags and user_profile for {day}.")
    condition.check_types(kinds)
    for scorer in scorers:
        published(ScorerTables(run.project, scorer).grade.name)
    return run.warehouse.render(
        "audiences/members.sql",
        of=of,
        condition=condition,
        columns=columns,
        kinds=kinds,
        profiles=profiles,
        leads=None if of == USERS else published(ScorerTables(run.project, of).grade.name),
        scorers=scorers,
        best_leads=[best_lead(run, scorer, day) for scorer in scorers],
    )


def _write_file(run: Run, name: str, rows: str, id_column: str, row_count: int) -> str:
    from leadhive.files import write_export

    if row_count > MAX_FILE_ROWS:
        raise LeadhiveError(f"The audience has {row_count:,} rows, and a file takes {MAX_FILE_ROWS:,}. Export a table.")
    target = storage.location(run.project, "exports") / f"{name}_{run.day}.{run.params['format']}"
    if not row_count and target.exists():
        _refuse_emptying(run, target.name, _has_rows(target))
    query = run.warehouse.render("warehouse/in_order.sql", rows=rows, by=id_column, limit=row_count)
    with tempfile.TemporaryDirectory() as folder, run.warehouse.stream(query) as (names, batches):
        write_export(Path(folder, target.name), names, batches)
        with Path(folder, target.name).open("rb") as file:
            target.write_whole(file)
    return str(target)
