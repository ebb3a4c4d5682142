"""Serves a file that takes a query to make."""

import tempfile
from collections.abc import Callable, Hashable
from pathlib import Path
from urllib.parse import urlencode

from fastapi import Response
from fastapi.responses import FileResponse, RedirectResponse
from starlette.background import BackgroundTask

from leadhive.ui.background_reads import StillLoading
from leadhive.ui.rendering import PRIVATE, page
from leadhive.ui.viewer import Viewer

MAX_DOWNLOAD_ROWS = 1_000_000

# A folder, which goes when nothing holds on to it, and the name of the file in it.
Written = tuple[tempfile.TemporaryDirectory[str], str]


def download(viewer: Viewer, write: Callable[..., Written], *arguments: Hashable) -> Response:
    request = viewer.request
    asked = [(key, value) for key, value in request.query_params.multi_items() if key != "waiting"]
    route, is_waiting = request.url.path.rpartition("/")[2], "waiting" in request.query_params
    try:
        folder, name = viewer.load(write, *arguments, slow=True)
    except StillLoading:
        if is_waiting:
            raise
        return RedirectResponse(f"{route}?{urlencode([*asked, ('waiting', '1')])}", 303)
    if is_waiting:
        # A file would leave the page of progress standing.
        return page(request, "download", name=name, address=f"{route}?{urlencode(asked)}")
    keeping = BackgroundTask(lambda: folder)
    return FileResponse(Path(folder.name, name), filename=name, headers=PRIVATE, background=keeping)
