"""Checks a day's leads, and stores as much of their features as later tasks need."""

from dataclasses import dataclass, replace
from datetime import date

from leadhive.errors import LeadhiveError
from leadhive.features.leads import FINGERPRINT, Leads
from leadhive.lifecycle.schema import ScorerTables
from leadhive.scoring.results import Featurized
from leadhive.warehouse.publishing import last_published
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.storage import is_dry_run
from leadhive.warehouse.tables import ensure
from leadhive.warehouse.writing import overwrite, read

# Enough for drift: chance adds about (bins - 1) / leads to a PSI, which at this size is far below any level that warns.
SAMPLED_LEADS = 20_000
_GLANCED_LEADS = 1_000
# A feature that this many of the glanced leads have, beyond the share at which a run could stop, is surely not lost.
_CLEAR_MARGIN = 100


@dataclass(frozen=True)
class Featured:
    rows: Query
    row_count: int
    # The working partition. It has all the rows, or a sample of them.
    stored: Query


def featurize(run: Run, leads: Leads, partition: dict[str, str]) -> Featurized:
    """A copy of all features costs several times as much as reading a plain source again, so that gets none."""
    warehouse, table = run.warehouse, ScorerTables(run.project, leads.name).featured(leads.types)
    rows, source = _of_source(run, leads), leads.table.source.table
    ensure(warehouse, table)
    if leads.scorer.other_sources or leads.scorer.events_read:
        leads.others.refuse_unfit(leads.own_rows(run.day), run.day)
    if not leads.are_plain:
        overwrite(warehouse, table, partition, rows)
        rows = read(warehouse, table.name, partition)
    labels = leads.checked(leads.fingerprinted(rows), "id", f"{source} on {run.day}", FINGERPRINT)
    if not (row_count := sum(row["row_count"] for row in labels.values())):
        raise LeadhiveError(f"{source} has no leads to score on {run.day}.")
    labelled = sum(row["row_count"] for value, row in labels.items() if value is not None)
    if labelled and leads.label_of_an_outcome not in labels:
        leads.refuse_unmatched_outcomes(run.day)
    if leads.are_plain:
        columns = [column.name for column in table.columns]
        sample = warehouse.render("models/sampled.sql", rows=rows, columns=columns, share=SAMPLED_LEADS / row_count)
        overwrite(warehouse, table, partition, sample)
    result = Featurized(
        table=table.name,
        partition=partition,
        rows=row_count,
        checksum=sum(row["checksum"] for row in labels.values()),
        labelled=labelled,
        has_overrides=bool(leads.scorer.overrides),
        derived=list(leads.derived),
        zero_is_open=leads.zero_is_open,
        is_sample=leads.are_plain and row_count > SAMPLED_LEADS,
    )
    return result.model_copy(update={"filled": _count_sparse(run, leads, featured(run, leads, result))})


def featured(run: Run, leads: Leads, result: Featurized) -> Featured:
    stored = result.read(run)
    return Featured(leads.fingerprinted(_of_source(run, leads) if result.is_sample else stored), result.rows, stored)


def scores_every_row(leads: Leads) -> bool:
    """Of one source's daily copy. Its size is then that of the results, and needs no scan of its own."""
    scorer = leads.scorer
    has_other_rows = scorer.score_where or scorer.other_sources or scorer.events_read
    return leads.table.source.holds == "daily" and not has_other_rows and not scorer.label.classes


def known_sizes(leads: Leads, row_count: int) -> dict[date, int]:
    """By the source's day: this run's, and that of the last run which has counted its grades."""
    day, grades = last_published(leads.run, ScorerTables(leads.run.project, leads.name).gradecount)
    sizes = {leads.run.day: row_count} | ({day: sum(row["leads"] for row in grades)} if day else {})
    return {leads.table.source.day_for(each): size for each, size in sizes.items()}


def keeping_windows(run: Run, scorer: str) -> Run:
    trend = run.project.scorers[scorer].trend
    return replace(run, keeps_windows=bool(trend and trend.days == 1) and not is_dry_run.get())


def _of_source(run: Run, leads: Leads) -> Query:
    return leads.with_labels(run.day, leads.scorer.score_where)


def _count_sparse(run: Run, leads: Leads, day: Featured) -> dict[str, int]:
    """How many leads have each feature that may have gone missing. A glance at a few leads clears the others."""
    if not (limit := leads.scorer.stop_on_missing) or not leads.types:
        return {}
    share = _GLANCED_LEADS / day.row_count
    seen = run.warehouse.rows("models/sampled.sql", rows=day.stored, columns=leads.types, share=share)
    filled = {name: sum(row[name] is not None for row in seen) for name in leads.types}
    sparse = [name for name in filled if filled[name] < (1 - limit) * len(seen) + _CLEAR_MARGIN]
    if share >= 1 or not sparse:
        return {name: filled[name] for name in sparse}
    found = run.warehouse.row("models/filled.sql", rows=day.rows, features=sparse)
    return dict(zip(sparse, found.values(), strict=True))
