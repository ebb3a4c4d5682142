"""The cache that a source's `from_events` features are added up from, in scoring, training and backtests alike."""

from collections.abc import Collection, Mapping
from datetime import date

from leadhive.aggregates.cache import Cache
from leadhive.aggregates.measures import Measure
from leadhive.aggregates.windows import Aggregate, Anchors
from leadhive.config.base import reads_day
from leadhive.config.days import as_ranges, days_between
from leadhive.config.id_kinds import id_columns
from leadhive.sources.table import SourceTable
from leadhive.warehouse.kept import keep, kept
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query

# Beyond this, those that only earlier models read are given up.
_MOST_MEASURES = 100


def can_be_cached(run: Run, table: SourceTable, key: str) -> bool:
    """Only by the column in which an erasure looks for people, and only where every day reads the same events."""
    is_erased = table.source.through or key in id_columns(run.project, table.name)
    return bool(is_erased) and key == run.project.user_column(table.name) and not reads_day(table.source.where)


def cache_for_features(run: Run, table: SourceTable, wanted: Collection[Measure] = ()) -> Cache:
    """It keeps the measures that were asked for before, so that a new model seldom needs the events again."""
    file = run.state.measures(table.name, [table.source.table, table.layout.types])
    measures = {Measure(*each) for each in file.read() or ()}
    if not measures.issuperset(wanted):
        measures = {*wanted, *measures} if len({*wanted, *measures}) <= _MOST_MEASURES else set(wanted)
        file.write(sorted(measures))
    return Cache(run, table, measures, is_for_features=True)


def from_cache(
    run: Run, table: SourceTable, wanted: Mapping[str, Aggregate], day: date, youngest: int, anchors: Anchors | None
) -> Query:
    """As `Windows.over`, on all history. It first takes in what is new or has changed, up to the run's day."""
    cache = cache_for_features(run, table, {measure for each in wanted.values() for measure in each.all_measures})
    since, last = table.source.history_from, table.source.day_for(run.day)

    def first_day() -> date:
        return max(min(cache.builds.newest), since or date.min)

    looked_until = max(run.looked_until.get(name, date.min) for name in (table.name, cache.table.name))
    if looked_until < run.day or last not in cache.builds.newest:
        days = set(days_between(min(table.days(since, last), default=last), last))
        changes = cache.look(days.union(cache.builds.newest))
        cache.build(as_ranges((days - cache.builds.newest.keys()) | changes.stale), changes)
        months = cache.windows.whole_months(wanted.values(), first_day(), day, youngest)
        cache.roll_up(months if day == run.day and not anchors else (), changes)
        run.looked_until[cache.table.name] = run.day
    query = cache.over(wanted, first_day(), day, youngest, anchors)
    # Only a query that reads nothing but builds can be kept: it names them, and they never change.
    if anchors or table.source.through:
        return query
    return keep(run.warehouse, query) if run.keeps_windows else kept(run.warehouse, query) or query
