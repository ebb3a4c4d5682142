"""The kinds of param that the trigger forms share."""

from typing import Any

from airflow.sdk import Param

from leadhive.warehouse.acceptance import Change

TABLE_NAME = r"^\w+(\.\w+)?$"


def day_param(title: str, description: str) -> Param:
    return Param(None, type=["null", "string"], format="date", title=title, description=description)


def text_param(title: str, description: str, **schema: Any) -> Param:
    return Param(None, type=["null", "string"], maxLength=1000, title=title, description=description, **schema)


def list_param(title: str, description: str) -> Param:
    return Param(None, type=["null", "array"], items={"type": "string"}, title=title, description=description)


def accept_param(*changes: Change) -> Param:
    choices = {"type": "string", "enum": [*changes, ""]}
    description = "After a run has stopped on something that is as it should be: what its message names."
    return Param(
        None, type=["null", "array"], items=choices, examples=list(changes), title="Accept", description=description
    )
