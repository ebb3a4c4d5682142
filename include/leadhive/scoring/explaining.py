"""Finds the reasons of leads whose backend gave none with the score."""

from contextlib import ExitStack

from leadhive.backends import reasons
from leadhive.compiler.reasons import as_json
from leadhive.errors import LeadhiveError
from leadhive.lifecycle.sampling import fetch_frame
from leadhive.saved.versions import Version
from leadhive.scoring.prediction import encoded
from leadhive.scoring.staged_texts import staged_texts
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.storage import is_dry_run

# Up to this many features of leads, the task is done before the server has planned the SQL of some hundred trees.
VALUES_IN_TASK = 2_000_000
_CHANGED = "leadhive_changed"


def explained(run: Run, version: Version, rows: Query, stack: ExitStack) -> tuple[Query, bool]:
    """A query for the `id` and `reasons` of the rows of to_explain.sql, which lasts as long as the stack.

    The second value says whether it is known to have no id twice.
    """
    by_task = _by_task(run, version, rows, stack)
    return by_task or _by_server(run, version, rows), bool(by_task)


def _by_task(run: Run, version: Version, rows: Query, stack: ExitStack) -> Query | None:
    types = version.metadata.types
    if not version.fitted.model.split_count or is_dry_run.get():
        return None
    most = VALUES_IN_TASK // len(version.metadata.recipe.terms)
    query = run.warehouse.render("models/first_leads.sql", rows=rows, columns=["id", _CHANGED, *types], limit=most + 1)
    if len(leads := fetch_frame(run.warehouse, query, types)) > most:
        return None
    _refuse_changed(leads["id"][(leads[_CHANGED] == 1) | leads["id"].duplicated()].tolist())
    return staged_texts(run, {"id": leads["id"], "reasons": as_json(*version.fitted.explain(leads))}, stack)


def _by_server(run: Run, version: Version, rows: Query) -> Query:
    recipe = version.metadata.recipe
    inputs = run.warehouse.scratch(encoded(run, version, rows, [_CHANGED], recipe.shown))
    _refuse_changed([row["id"] for row in run.warehouse.rows("models/changed_leads.sql", table=inputs)])
    return reasons(run.warehouse, version.fitted.model, inputs, recipe.explained(version.metadata.types))


def _refuse_changed(ids: list[str]) -> None:
    if ids:
        raise LeadhiveError(
            f"Leads such as {ids[0]!r} have changed since they were scored, so nothing is published. "
            "Clear the run from featurize."
        )
