"""Reads one user's live tags."""

from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from leadhive.config.loader import load_project
from leadhive.config.project import Project
from leadhive.realtime.pipeline import Pipeline, require_clients

if TYPE_CHECKING:
    from leadhive.realtime.store import Store, Value


def live_tags(config_dir: Path | str, user_id: str | int, day: date | None = None) -> dict[str, "Value"]:
    """The user's real-time tags, today unless `day` is given. The YAML is read on the first call only."""
    return _cached_store(Path(config_dir)).of_user(str(user_id), day)


def open_store(project: Project) -> "Store":
    pipeline = Pipeline(project)
    require_clients()
    from leadhive.realtime.store import Store

    return Store(pipeline)


@cache
def _cached_store(config_dir: Path) -> "Store":
    return open_store(load_project(config_dir))
