"""Scores leads inside Hive, and checks the result against the native model."""

import logging
from collections.abc import Mapping, Sequence
from datetime import timedelta

import numpy as np

from leadhive.backends import margins
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.models.leads import Leads
from leadhive.models.sampling import fetch_frame
from leadhive.models.schema import ScorerTables
from leadhive.models.versions import Version
from leadhive.warehouse.publishing import read_published
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query

log = logging.getLogger(__name__)

TOLERANCE = 1e-5
VERIFIED_ROWS = 2000


def encoded(
    run: Run, version: Version, rows: str, keep: Sequence[str] = (), shown: Mapping[str, str] | None = None
) -> Query:
    """The model's inputs."""
    inputs = version.metadata.recipe.inputs
    return run.warehouse.render("models/encode.sql", rows=rows, inputs=inputs, keep=keep, shown=shown or {})


def probabilities(run: Run, leads: Leads, version: Version, rows: str, keep: Sequence[str] = ()) -> Query:
    scored = margins(
        run.warehouse,
        version.file,
        run.warehouse.for_one_read(encoded(run, version, rows, keep)),
        keep=["id", *keep],
        backend=leads.scorer.scoring,
        storage=run.artifacts / "scoring",
    )
    return run.warehouse.render(
        "models/probabilities.sql",
        margins_table=run.warehouse.scratch(scored),
        keep=keep,
        calibration=version.metadata.recipe.calibration,
        classes=len(leads.scorer.label.classes or ()),
    )


def earlier_probabilities(run: Run, leads: Leads, version: Version, today: Query) -> Query | None:
    """What today's model gives the earlier day's leads, so that a trend does not depend on which days have run."""
    if not leads.scorer.trend or leads.scorer.label.classes:
        return None
    day, table = run.day - timedelta(days=leads.scorer.trend.days), ScorerTables(run.project, leads.name).grade.name
    if day < run.project.start_date:
        return None
    if published := read_published(run, table, day):
        used = run.warehouse.rows("models/model_of_day.sql", table=table, day=day)
        if used == [{"model_version": version.name}]:
            return published
    if leads.never_change:
        return today
    try:
        rows = leads.as_of(day, leads.scorer.score_where) if leads.has_data(day) else None
    except NotEnoughDataError:
        return None
    return probabilities(run, leads, version, rows) if rows else None


def verify(run: Run, version: Version, featured: str, predicted: str, row_count: int) -> float:
    """Returns the largest difference from the native model in a sample."""
    found = run.warehouse.row("models/check_predicted.sql", predicted=predicted)
    if found["without_probability"]:
        raise LeadhiveError(f"{found['without_probability']:,} leads have no probability, so nothing is published.")
    if not found["row_count"] == found["ids"] == row_count:
        raise LeadhiveError(
            f"{row_count:,} leads were featurized, but there are {found['row_count']:,} predictions "
            f"for {found['ids']:,} ids, so nothing is published. Clear the run from featurize."
        )
    types = version.metadata.types
    query = run.warehouse.render(
        "models/verify_sample.sql",
        featured=featured,
        predicted=predicted,
        features=types,
        share=VERIFIED_ROWS / row_count,
    )
    sample = fetch_frame(run.warehouse, query, types)
    if sample.empty:
        raise LeadhiveError("This run's features are gone, so its scores cannot be verified. Clear it from featurize.")
    native = version.fitted.probabilities(sample)
    differences = np.zeros(len(sample))
    if native.ndim == 2:
        # The class that SQL chose must be the most probable one, give or take a tie.
        chosen = native[np.arange(len(sample)), sample["label"].to_numpy(dtype=int)]
        native, differences = chosen, native.max(axis=1) - chosen
    differences = np.maximum(differences, np.abs(sample["probability"].to_numpy() - native))
    worst = int(differences.argmax())
    if not differences[worst] <= TOLERANCE:
        raise LeadhiveError(
            f"SQL and the native model disagree on {(differences > TOLERANCE).sum():,} of {len(sample):,} leads, so "
            f"nothing is published. {sample['id'][worst]!r} got {sample['probability'][worst]}, "
            f"not {native[worst]:.9f}."
        )
    log.info("%d leads agree with the native model within %.1e.", len(sample), differences[worst])
    return float(differences[worst])
