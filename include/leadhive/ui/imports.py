"""A tag's imports: one is started or undone, followed, and then brought into the day's profiles."""

from collections.abc import AsyncIterator
from datetime import date, datetime
from typing import Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Response
from pydantic import BaseModel
from starlette.datastructures import FormData

from leadhive.config.days import last_ended_day, refuse_unended
from leadhive.errors import LeadhiveError
from leadhive.tags.imported import holding
from leadhive.tags.tables import TagTables
from leadhive.ui import runs
from leadhive.ui.forms import fields_of, form_to_trigger
from leadhive.ui.loading import in_session
from leadhive.ui.rendering import page, redirect
from leadhive.ui.upload import ImportForm, Reading, Short, imported_tag, stored_imports
from leadhive.ui.visit import Visit, VisitDep
from leadhive.warehouse.marks import ensure_marks, pending
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import token_time

MOST_LISTED = 100
_UPDATING = ("user_tags", "user_profile")

router = APIRouter()


class Import(Reading, frozen=True):
    day: date
    mode: Literal["replace", "append"]


class Undo(BaseModel):
    tag: Short
    undo: Short


async def _update_form(visit: VisitDep) -> AsyncIterator[FormData]:
    async with form_to_trigger(visit, *_UPDATING) as form:
        yield form


@router.get("/imports")
def list_imports(visit: VisitDep, tag: str) -> Response:
    visit.must_read("import_tag")
    imported_tag(visit.project, tag)
    imports = visit.load(_listed, tag, runs.last_end(visit, "import_tag"), slow=True)
    token = visit.form_token if visit.may_trigger("import_tag") else None
    return page(visit.request, "imports", tag=tag, imports=imports, token=token)


@router.post("/import")
def start_import(visit: VisitDep, form: ImportForm) -> Response:
    asked: Import | Undo = fields_of(form, Undo) if "undo" in form else fields_of(form, Import)
    imported_tag(visit.project, asked.tag)
    if isinstance(asked, Import):
        refuse_unended(asked.day, visit.project.timezone)
    if unready := runs.why_unready(visit, "import_tag"):
        raise LeadhiveError(unready)
    conf = asked.model_dump(mode="json", exclude_defaults=True) | ({"accept": ["no_match"]} if "accept" in form else {})
    run_id = runs.run_id_for(conf, form.get("once"))
    runs.start(visit, "import_tag", run_id, conf)
    return redirect("import", run=run_id)


@router.get("/import")
@router.get("/refresh")
def follow_import(visit: VisitDep, run: str = "") -> Response:
    visit.must_read("import_tag")
    if not run:
        return redirect("upload")
    imported = _import_run(visit, run)
    found = (runs.find(visit, dag, _update_id(visit, run)) for dag in _UPDATING if visit.may_read(dag))
    updates = [each for each in found if each]
    states = {each.state for each in (imported, *updates)}
    may_update = all(map(visit.may_trigger, _UPDATING))
    return page(
        visit.request,
        "import",
        imported=imported,
        updates=updates,
        token=visit.form_token if may_update else None,
        unready=runs.why_unready(visit, *_UPDATING) if may_update else None,
        refresh=None if "failed" in states or states == {"success"} else 2,
    )


@router.post("/refresh", dependencies=[Depends(_update_form)])
def update_profiles(visit: VisitDep, run: str) -> Response:
    """Redoes the imported tag, and what is made from it, for the latest day."""
    tag, run_id = _import_run(visit, run).conf.get("tag"), _update_id(visit, run)

    def start_both(session: Run) -> None:
        # Marked first, so that user_profile waits for the new tags instead of reading the old.
        mark, is_started = pending(TagTables(session.project).base), False
        ensure_marks(session.warehouse)
        marked = {session.day} - session.marks.days(mark)
        session.marks.mark(mark, marked)
        try:
            is_started = runs.start(visit, "user_tags", run_id, {"day": str(session.day), "tags": [tag]})
        finally:
            session.marks.unmark(mark, () if is_started else marked)
        runs.start(visit, "user_profile", run_id, {"day": str(session.day)})

    with visit.request.app.state.starting:
        # The page says why nothing was started.
        if not runs.find(visit, "user_profile", run_id) and not runs.why_unready(visit, *_UPDATING):
            in_session(visit.project, start_both)
    return redirect("import", run=run)


def _import_run(visit: Visit, run_id: str) -> runs.Started:
    if not (found := runs.find(visit, "import_tag", run_id)):
        raise HTTPException(404, f"{visit.project.dag_prefix}import_tag has no run {run_id}.")
    return found


def _update_id(visit: Visit, import_run: str) -> str:
    return runs.run_id_for(import_run, last_ended_day(visit.project.timezone))


def _listed(run: Run, tag: str, _as_of: datetime | None) -> list[dict[str, Any]]:
    """The latest first."""
    if not (imports := stored_imports(run, tag)):
        return []
    held = holding(imports, run.day, imported_tag(run.project, tag).expires_after)
    counts = run.warehouse.rows("tags/import_sizes.sql", table=TagTables(run.project).imported.name, name=tag)
    sizes = {row["p_import"]: row["row_count"] for row in counts}
    return [
        {**each, "rows": sizes.get(name, 0), "holds": name in held, "made": token_time(name)}
        for each in imports[::-1][:MOST_LISTED]
        for name in [each["p_import"]]
    ]
