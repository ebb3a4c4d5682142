"""`leadhive check`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from leadhive import build_dags, paths
from leadhive.cli import console
from leadhive.cli.workspace import workspace
from leadhive.config.loader import load_project
from leadhive.config.tags import Attribute, Statistic
from leadhive.errors import LeadhiveError

if TYPE_CHECKING:
    from leadhive.warehouse.run import Run


def check(offline: Annotated[bool, Option("--offline", help="Check the YAML alone.")] = False) -> None:
    """Validate the YAML and the sources' columns, and rehearse what a run does on the server and in storage."""
    project = load_project(paths.config())
    sizes = f"{len(project.sources)} sources, {len(project.scorers)} scorers, {len(project.tags)} tags"
    console.show(f"{paths.config()} is valid: {sizes}.")
    if offline:
        return
    with workspace("check", project) as space, space.session() as session:
        build_dags(paths.config())
        connector = session.warehouse.client.connector
        console.show(f"Connected to {' '.join(session.warehouse.product)} at {connector.server}.")
        if connector.exposes_password:
            console.tell('Warning: the password travels in clear. Set "ssl": true in the connection\'s extra.')
        # A source that cannot be read would fail every check after it in the same way.
        problems = _failures(partial(_check_source, session, name) for name in project.sources)
        from leadhive.cli.yaml_sql import sql_checks

        if not (problems := problems or _failures(_column_checks(session)) or _failures(sql_checks(session))):
            console.show("Every column that the YAML names is there, and its SQL compiles.")
        if problems := [*_rehearse(session), *problems]:
            raise LeadhiveError("\n".join(problems))
    console.show("Everything that a run needs is in place.")


def _rehearse(run: "Run") -> Iterator[str]:
    from leadhive.cli.rehearsal import Rehearsal

    for trial in Rehearsal(run).trials():
        try:
            trial.attempt()
        except (LeadhiveError, OSError) as error:
            console.show(f"{trial.title}: failed.")
            yield f"{trial.title}: {str(error).rstrip('.')}. {trial.advice}".rstrip()
            if trial.is_basic:
                return
        else:
            console.show(f"{trial.title}: works.")


def _failures(checks: Iterator[Callable[[], object]]) -> list[str]:
    problems = []
    for one in checks:
        try:
            one()
        except LeadhiveError as error:
            problems.append(str(error))
    return problems


def _check_source(run: "Run", name: str) -> None:
    from leadhive.warehouse.completeness import missing_sign
    from leadhive.warehouse.server_errors import SqlError
    from leadhive.warehouse.sources import SourceTable

    table = SourceTable(run, name)
    try:
        run.warehouse.rows("warehouse/any_row.sql", rows=table.between(run.day, run.day))
    except SqlError as error:
        raise LeadhiveError(f"sources.{name}: {table.source.table} cannot be read. {error}") from None
    days = table.days() if table.source.has_days else None
    if table.source.complete_when and (sign := missing_sign(run.warehouse, table.source, max(days or [run.day]))):
        console.tell(f"Warning: by complete_when, the latest day of {name} still lacks {sign}.")
    span = "" if days is None else f", {len(days):,} days from {min(days)} to {max(days)}" if days else ", no days yet"
    console.show(f"{name}: {table.source.table}, {len(table.layout.types)} columns{span}.")


def _column_checks(run: "Run") -> Iterator[Callable[[], object]]:
    from leadhive.models.leads import Leads
    from leadhive.tags.measures import measures_of
    from leadhive.warehouse.sources import SourceTable

    tables = {name: SourceTable(run, name) for name in run.project.sources}
    for name in run.project.scorers:
        yield Leads(run, name).check_columns
    for name, tag in run.project.tags.items():
        if isinstance(tag, Statistic):
            yield partial(measures_of, name, tag, tables[tag.source])
        elif isinstance(tag, Attribute):
            yield partial(tables[tag.source].kind_of, tag.of, f"tags.{name}.of")
