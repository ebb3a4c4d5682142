"""Puts the demo's generated data into Hive, where it is not there up to yesterday."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import TYPE_CHECKING

from leadhive.cli import console
from leadhive.cli.workspace import Workspace
from leadhive.config.days import days_between, last_ended_day
from leadhive.config.project import Project
from leadhive.errors import LeadhiveError

if TYPE_CHECKING:
    import pyarrow as pa

DATABASE = "demo"
SCORED_DAYS, TAGGED_DAYS = 3, 2
# Enough for a week's window on the first tagged day.
EVENT_DAYS = TAGGED_DAYS + 6


def last_days(project: Project, count: int) -> list[date]:
    last = last_ended_day(project.timezone)
    return days_between(last - timedelta(days=count - 1), last)


def earlier_days(project: Project) -> list[date]:
    """Those of which the leads have a weekly copy, to learn from and to replay."""
    return [last_days(project, SCORED_DAYS)[0] - timedelta(weeks=back) for back in (3, 2, 1)]


def load_leads(space: Workspace) -> None:
    from leadhive.local import demo_data

    _create_databases(space)
    _load_days(space, "leads", demo_data.leads, [*earlier_days(space.project), *last_days(space.project, SCORED_DAYS)])


def load_users(space: Workspace) -> None:
    """With their behaviour, and the lists for the imported tags."""
    import pyarrow.csv

    from leadhive.local import demo_data
    from leadhive.tags.schema import TagTables
    from leadhive.warehouse.storage import location
    from leadhive.warehouse.tables import if_created, partitions

    _create_databases(space)
    days = last_days(space.project, EVENT_DAYS)
    _load_static(space, "users", demo_data.users)
    _load_days(space, "user_online_data", demo_data.visits, days)
    _load_days(space, "user_report_detail_data", demo_data.reports, days)
    with space.session() as run:
        table = TagTables(space.project).imported.name
        done = if_created(run.warehouse, table, lambda: partitions(run.warehouse, table))
    for tag, rows in demo_data.imports().items():
        if tag not in {partition["tag"] for partition in done}:
            file = location(space.project, "uploads") / f"{tag}.csv"
            with file.open("wb") as writing:
                pyarrow.csv.write_csv(rows, writing)
            space.runner.run("import_tag", days[0], {"tag": tag, "file": file.name})


def _create_databases(space: Workspace) -> None:
    # Airflow is set up first, while the engine is still starting.
    _ = space.runner
    from leadhive.warehouse.tables import ensure_database, has_database

    with space.session() as run:
        warehouse = run.warehouse
        if not space.engine and has_database(warehouse, warehouse.database) and not has_database(warehouse, DATABASE):
            raise LeadhiveError(
                f"This Hive already has a database {warehouse.database}, which the demo would write to. "
                "Unset the connection to run the demo on the embedded engine."
            )
        ensure_database(warehouse, DATABASE)
        ensure_database(warehouse)


def _load_static(space: Workspace, name: str, generate: Callable[[], "pa.Table"]) -> None:
    from leadhive.warehouse.loading import load
    from leadhive.warehouse.tables import own_tables
    from leadhive.warehouse.writing import read

    with space.session(DATABASE) as run:
        warehouse, table = run.warehouse, run.warehouse.own(name)
        if table not in own_tables(warehouse) or not warehouse.rows(
            "warehouse/any_row.sql", rows=read(warehouse, table, {})
        ):
            console.progress(f"Generating {table}")
            rows = generate()
            load(run, name, rows.schema, rows.to_batches(), len(rows))


def _load_days(space: Workspace, name: str, of_day: Callable[[date], "pa.Table"], days: list[date]) -> None:
    import pyarrow as pa

    from leadhive.warehouse.loading import load
    from leadhive.warehouse.tables import if_created, partitions

    with space.session(DATABASE) as run:
        warehouse, table = run.warehouse, run.warehouse.own(name)
        present = {each["p_date"] for each in if_created(warehouse, table, lambda: partitions(warehouse, table))}
        if days := [day for day in days if day.isoformat() not in present]:
            console.progress(f"Generating {table}")
            rows = pa.concat_tables(map(of_day, days))
            load(run, name, rows.schema, rows.to_batches(), len(rows), day_column="p_date")
