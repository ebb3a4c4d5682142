"""The Upload page: a file is stored, previewed, imported, and then brought into the day's profiles."""

import shutil
from collections.abc import AsyncIterator
from datetime import date
from itertools import islice
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import FormData, UploadFile

from leadhive.config.days import last_ended_day, refuse_unended
from leadhive.config.project import Project
from leadhive.config.tags import Imported
from leadhive.errors import LeadhiveError
from leadhive.files import snake_case
from leadhive.tags.import_inputs import ids_in_file
from leadhive.tags.tables import TagTables
from leadhive.ui import runs
from leadhive.ui.exports import latest_exports
from leadhive.ui.loading import in_session
from leadhive.ui.rendering import page, redirect
from leadhive.ui.visit import VisitDep
from leadhive.warehouse import storage
from leadhive.warehouse.marks import ensure_marks, pending
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import new_token

MAX_MEGABYTES = 200
SHOWN_ROWS = 10
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet")

Short = Annotated[str, Field(max_length=200)]

router = APIRouter()


class Reading(BaseModel, frozen=True):
    """The params of import_tag that say how a stored file is read."""

    tag: Short
    file: Annotated[str, Field(pattern=rf"^{storage.FROM_PAGE}/[0-9a-f_]+/\w+\.[a-z]+$", max_length=200)]
    id_column: Short = ""
    value_column: Short = ""
    encoding: Short = ""
    separator: Short = ""
    date_order: Short = ""
    decimal: Short = ""
    sheet: Short = ""


class Import(Reading, frozen=True):
    day: date
    mode: Literal["replace", "append"]


async def own_form(visit: VisitDep) -> AsyncIterator[FormData]:
    """Nothing of the body is read before the user's right and its size are known."""
    await run_in_threadpool(visit.must_trigger, "import_tag")
    headers = visit.request.headers
    if "content-length" not in headers or "transfer-encoding" in headers:
        raise HTTPException(411, "The request must say how long it is.")
    if int(headers["content-length"]) > MAX_MEGABYTES * 10**6:
        raise HTTPException(413, f"A file may have up to {MAX_MEGABYTES} MB. Import a larger list from a table.")
    async with visit.request.form(max_files=1, max_fields=20, max_part_size=10_000) as form:
        visit.check_form(form.get("token"))
        yield form


OwnForm = Annotated[FormData, Depends(own_form)]


@router.get("/upload")
def upload_page(visit: VisitDep) -> Response:
    visit.must_read("import_tag", "export_audience")
    return page(
        visit.request,
        "upload",
        tags=_imported(visit.project),
        token=visit.form_token if visit.may_trigger("import_tag") else None,
        megabytes=MAX_MEGABYTES,
        exports=latest_exports(visit.project) if visit.may_read("export_audience") else None,
        prefix=visit.project.dag_prefix,
    )


@router.post("/upload")
def store(visit: VisitDep, form: OwnForm) -> Response:
    file, tag = form.get("file"), str(form.get("tag"))
    _tag(visit.project, tag)
    if not isinstance(file, UploadFile) or not file.filename:
        raise LeadhiveError("Choose a file to upload.")
    # The sender's name only helps to recognize the file. The path is made here.
    given = PurePosixPath(file.filename.replace("\\", "/"))
    stem = snake_case(given.stem).encode("ascii", "ignore").decode()[:60] or "upload"
    suffix = given.suffix.lower() if given.suffix.lower() in _SUFFIXES else ".txt"
    name = f"{storage.FROM_PAGE}/{new_token()}/{stem}{suffix}"
    target = storage.location(visit.project, "uploads") / name
    with target.open("wb") as writing:
        shutil.copyfileobj(file.file, writing)
    return redirect("preview", tag=tag, file=name)


@router.get("/preview")
def preview(visit: VisitDep, reading: Annotated[Reading, Query()]) -> Response:
    visit.must_trigger("import_tag")
    project, tag = visit.project, _tag(visit.project, reading.tag)
    try:
        found, problem = visit.loader.get((reading, tag), lambda: _read(project, tag, reading), slow=True), None
    except LeadhiveError as error:
        found, problem = None, str(error)
    shown = {"reading": reading.model_dump(), "found": found, "problem": problem, "token": visit.form_token}
    return page(visit.request, "preview", 422 if problem else 200, day=last_ended_day(project.timezone), **shown)


@router.post("/import")
def start_import(visit: VisitDep, form: OwnForm) -> Response:
    try:
        asked = Import.model_validate(dict(form))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    _tag(visit.project, asked.tag)
    refuse_unended(asked.day, visit.project.timezone)
    runs.refuse_unready(visit, "import_tag")
    return redirect("import", run=runs.start(visit, "import_tag", asked.model_dump(mode="json", exclude_defaults=True)))


@router.get("/import")
def follow_import(visit: VisitDep, run: str, tags: str = "", profile: str = "") -> Response:
    visit.must_read("import_tag")
    imported, later = runs.find(visit, "import_tag", run), {"user_tags": tags, "user_profile": profile}
    updates = [runs.find(visit, dag, run_id) for dag, run_id in later.items() if run_id and visit.may_read(dag)]
    states = {each.state for each in (imported, *updates)}
    is_over = "failed" in states or states == {"success"}
    token = visit.form_token if all(map(visit.may_trigger, ("user_tags", "user_profile"))) else None
    shown = {"imported": imported, "updates": updates, "token": token}
    return page(visit.request, "import", refresh=None if is_over else 2, **shown)


@router.post("/refresh")
def refresh_profiles(visit: VisitDep, form: OwnForm) -> Response:
    """Redoes the imported tag, and what is made from it, for the latest day."""
    visit.must_trigger("user_tags")
    visit.must_trigger("user_profile")
    imported, day = runs.find(visit, "import_tag", str(form.get("run"))), last_ended_day(visit.project.timezone)
    runs.refuse_unready(visit, "user_tags", "user_profile")

    def start_both(run: Run) -> dict[str, str]:
        # Marked first, so that user_profile waits for the new tags instead of reading the old.
        mark = pending(TagTables(run.project).base)
        ensure_marks(run.warehouse)
        marked = {day} - run.marks.days(mark)
        run.marks.mark(mark, marked)
        try:
            tags_run = runs.start(visit, "user_tags", {"day": str(day), "tags": [imported.conf.get("tag")]})
        except BaseException:
            run.marks.unmark(mark, marked)
            raise
        return {"tags": tags_run, "profile": runs.start(visit, "user_profile", {"day": str(day)})}

    return redirect("import", run=imported.run_id, **in_session(visit.project, start_both))


def _imported(project: Project) -> dict[str, Imported]:
    return {name: tag for name, tag in project.tags.items() if isinstance(tag, Imported)}


def _tag(project: Project, name: str) -> Imported:
    if name not in _imported(project):
        raise HTTPException(404, f"There is no imported tag {name}. Add it to the YAML, with kind: imported.")
    return _imported(project)[name]


def _read(project: Project, tag: Imported, reading: Reading) -> dict[str, Any]:
    with ids_in_file(project, reading.model_dump(), tag.type) as ids:
        rows = (row for batch in ids.batches() for row in batch.slice(0, SHOWN_ROWS).to_pylist())
        return {"rows": ids.rows, "notes": ids.notes, "first": list(islice(rows, SHOWN_ROWS))}
