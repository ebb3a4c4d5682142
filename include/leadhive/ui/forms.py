"""Reads a form that one of the pages has posted."""

from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any, TypeVar

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

from leadhive.config.project import Project
from leadhive.ui.viewer import ViewerDep

MAX_MEGABYTES = 200

Fields = TypeVar("Fields", bound=BaseModel)


def form_to_trigger(dags_of: Callable[[Project], Iterable[str]]) -> Any:
    """A route's dependency. Nothing of the body is read before the user's right and its size are known."""

    async def read(viewer: ViewerDep) -> AsyncIterator[FormData]:
        for dag in dags_of(viewer.project):
            await run_in_threadpool(viewer.must_trigger, dag)
        advice = f"A file may have up to {MAX_MEGABYTES} MB. Import a larger list from a table."
        refuse_longer(viewer.request, MAX_MEGABYTES * 10**6, advice)
        async with viewer.request.form(max_files=1, max_fields=20, max_part_size=10_000) as form:
            viewer.check_form(form.get("token"))
            yield form

    return Depends(read)


def refuse_longer(request: Request, most_bytes: int, advice: str) -> None:
    if "content-length" not in request.headers or "transfer-encoding" in request.headers:
        raise HTTPException(411, "The request must say how long it is.")
    if int(request.headers["content-length"]) > most_bytes:
        raise HTTPException(413, advice)


def fields_of(form: FormData, model: type[Fields]) -> Fields:
    try:
        return model.model_validate(dict(form))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
