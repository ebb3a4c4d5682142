"""Lists and serves the files that export_audience has finished."""

import re
from collections.abc import Iterator

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import StreamingResponse

from leadhive.audiences.export import restriction
from leadhive.config.project import Project
from leadhive.ui.rendering import PRIVATE
from leadhive.ui.viewer import ViewerDep
from leadhive.warehouse.storage import Location, location

MOST_LISTED = 50
_NAME = re.compile(r"[a-z][a-z0-9_]*_(\d{4}-\d\d-\d\d)\.(csv|xlsx)", re.ASCII)

router = APIRouter()


def latest_exports(project: Project) -> dict[str, int]:
    """Each file's size, by its name."""
    folder = location(project, "exports")
    names = [found for file in folder.children() if (found := _NAME.fullmatch(file.name))]
    names.sort(key=lambda found: (found[1], found[0]), reverse=True)
    return {found[0]: (folder / found[0]).size() for found in names[:MOST_LISTED]}


@router.get("/export")
def download(viewer: ViewerDep, name: str) -> Response:
    viewer.must_read("export_audience")
    if not _NAME.fullmatch(name) or not (file := location(viewer.project, "exports") / name).is_file():
        raise HTTPException(404, f"There is no export {name}. Trigger the DAG export_audience to make one.")
    is_declared = name.rpartition("_")[0] in viewer.project.audiences
    if is_declared or viewer.hidden_tags or restriction(viewer.project, name).exists():
        viewer.must_trigger("export_audience")
    headers = {**PRIVATE, "Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(_chunks(file), headers=headers, media_type="application/octet-stream")


def _chunks(file: Location) -> Iterator[bytes]:
    with file.open("rb") as opened:
        yield from iter(lambda: opened.read(2**20), b"")
