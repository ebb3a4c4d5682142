"""Reads a form that one of the pages has posted."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

from fastapi import HTTPException
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

from leadhive.ui.viewer import Viewer

MAX_MEGABYTES = 200

Fields = TypeVar("Fields", bound=BaseModel)


@asynccontextmanager
async def form_to_trigger(viewer: Viewer, *dags: str) -> AsyncIterator[FormData]:
    """Nothing of the body is read before the user's right and its size are known."""
    for dag in dags:
        await run_in_threadpool(viewer.must_trigger, dag)
    headers = viewer.request.headers
    if "content-length" not in headers or "transfer-encoding" in headers:
        raise HTTPException(411, "The request must say how long it is.")
    if int(headers["content-length"]) > MAX_MEGABYTES * 10**6:
        raise HTTPException(413, f"A file may have up to {MAX_MEGABYTES} MB. Import a larger list from a table.")
    async with viewer.request.form(max_files=1, max_fields=20, max_part_size=10_000) as form:
        viewer.check_form(form.get("token"))
        yield form


def fields_of(form: FormData, model: type[Fields]) -> Fields:
    try:
        return model.model_validate(dict(form))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
