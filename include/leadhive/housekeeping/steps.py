"""The steps of the housekeeping DAG. They touch only what leadhive made."""

import logging
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from functools import partial

from leadhive.aggregates.builds import Builds, builds_of
from leadhive.aggregates.cache import PARTIAL_PREFIX
from leadhive.aggregates.for_features import cache_for_features
from leadhive.aggregates.partials import Partials
from leadhive.lifecycle.schema import ScorerTables
from leadhive.sources.table import SourceTable
from leadhive.tags.queries import sources_of
from leadhive.tags.schema import TagTables
from leadhive.upgrades import is_earlier_delivery_folder
from leadhive.warehouse import storage
from leadhive.warehouse.exports import Exports
from leadhive.warehouse.publishing import withdraw_before
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import SCRATCH_PREFIX, token_time
from leadhive.warehouse.tables import (
    FORMAT_PROPERTY,
    LOADED_PROPERTY,
    describe,
    drop_partitions,
    own_tables,
    partitions,
)

log = logging.getLogger(__name__)

# Long enough to look into a failed run, or to clear it from one of its later tasks.
WORKING_DATA_AGE = timedelta(days=3)


def remove_working_data(run: Run) -> None:
    """Removes old working partitions and page uploads, what killed tasks left behind, and unread cached aggregates."""
    warehouse, limit = run.warehouse, datetime.now(UTC) - max(WORKING_DATA_AGE, 2 * run.project.task_timeout)
    is_old = partial(_is_before, limit)
    remove_leftovers(run, limit)
    for table in made_by_leadhive(run):
        if table.endswith(("_featured", "_predicted")) and "p_run" in describe(warehouse, table).partition_keys:
            drop_partitions(warehouse, table, [each for each in partitions(warehouse, table) if is_old(each["p_run"])])
        elif table.startswith(warehouse.own(PARTIAL_PREFIX)):
            builds = builds_of(warehouse, table)
            # Judged by old builds alone: a running task may still read what a new one supersedes.
            old = Builds(list(filter(is_old, builds.names)))
            if old.names == builds.names and not _is_needed_cache(run, table):
                warehouse.drop(table)
            else:
                unread = sorted(set(old.names) - old.in_use - builds.in_use)
                drop_partitions(warehouse, table, [{"p_build": name} for name in unread])


def remove_leftovers(run: Run, limit: datetime) -> None:
    """What tasks and pages wrote for a moment, before `limit`."""
    warehouse, is_old = run.warehouse, partial(_is_before, limit)
    for table in filter(is_old, own_tables(warehouse)):
        if table.startswith(warehouse.own(SCRATCH_PREFIX)):
            warehouse.drop(table)
    for folder in storage.location(run.project, "staging").children():
        if folder.name.startswith(warehouse.own(SCRATCH_PREFIX)) and is_old(folder.name):
            folder.remove()
    for folder in [
        *(storage.location(run.project, "uploads") / storage.FROM_PAGE).children(),
        *run.state.errors.children(),
    ]:
        if is_old(folder.name):
            folder.remove()
    for folder in run.state.deliveries.children():
        if is_earlier_delivery_folder(folder.name):
            folder.remove()


def _is_before(limit: datetime, name: str) -> bool:
    return (token_time(name) or limit) < limit


def apply_retention(run: Run) -> None:
    """Drops the days and exports older than `retention_days`, if that is set, and the models that no kept day needs."""
    project, warehouse = run.project, run.warehouse
    if not project.retention_days:
        log.info("retention_days is not set, so every day is kept.")
        return
    first_kept = run.day - timedelta(days=project.retention_days - 1)
    Exports(project).remove_before(first_kept)
    # An import or a model holds on later days too, so its own day tells nothing about its use.
    kept_whole = (warehouse.own("leadhive_published"), TagTables(project).imported.name)
    for table in made_by_leadhive(run):
        keys = [] if table in kept_whole else describe(warehouse, table).partition_keys
        if "p_date" in keys and not {"model_version", "p_decision"} & set(keys):
            withdraw_before(run, table, first_kept)
            old = [each for each in partitions(warehouse, table) if each["p_date"] < first_kept.isoformat()]
            drop_partitions(warehouse, table, old)
    existing = own_tables(warehouse)
    for scorer in project.scorers:
        if ScorerTables(project, scorer).results.name in existing:
            _remove_unused_models(run, scorer, first_kept)


def made_by_leadhive(run: Run) -> Iterator[str]:
    for table in sorted(own_tables(run.warehouse)):
        # A scratch table can be dropped by its task at any moment.
        if not table.startswith(run.warehouse.own(SCRATCH_PREFIX)):
            found = run.warehouse.properties(table)
            if FORMAT_PROPERTY in found and LOADED_PROPERTY not in found:
                yield table


def _is_needed_cache(run: Run, table: str) -> bool:
    """An earlier one stays until the current one is built, since it may hold days that the source has dropped."""
    source = table.removeprefix(run.warehouse.own(PARTIAL_PREFIX)).rpartition("_")[0]
    is_scored = any(source in run.project.sources_of_scorer(scorer) for scorer in run.project.scorers)
    if is_scored and table == cache_for_features(run, SourceTable(run, source)).table.name:
        return True
    if not run.project.population or source not in sources_of(run, list(run.project.tags), with_population=True):
        return False
    return any(table == cache.table.name or not cache.builds.names for cache in Partials(run, source).caches)


def _remove_unused_models(run: Run, scorer: str, first_kept: date) -> None:
    from leadhive.lifecycle.calendar import training_day
    from leadhive.lifecycle.registry import Registry

    registry, tables = Registry(run, scorer), ScorerTables(run.project, scorer)
    # A rerun of a kept day looks back to its training day.
    due = training_day(run.project.start_date, run.project.scorers[scorer].retrain_every, first_kept)
    needed = {row["model_version"] for row in run.warehouse.rows("models/used_versions.sql", table=tables.results.name)}
    needed.add(registry.in_use(due))
    needed.update(
        name for each in registry.decisions() if each.day >= due for name in (each.model_version, each.challenger)
    )
    for version, day in registry.listed().items():
        # An imported model cannot be trained again.
        if day < due and version not in needed and not version.endswith("-i"):
            drop_partitions(run.warehouse, tables.model.name, [{"p_date": day.isoformat(), "model_version": version}])
            registry.folder(version).remove()
