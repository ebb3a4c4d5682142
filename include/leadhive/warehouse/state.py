"""The files that runs keep for later ones. docs/architecture.md has the map of all stored state."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

from pydantic import BaseModel, TypeAdapter, ValidationError

from leadhive.config.project import Project
from leadhive.errors import LeadhiveError
from leadhive.warehouse.storage import Location, location

T = TypeVar("T")


class Acceptance(BaseModel):
    # None for a run that no user of Airflow triggered.
    by: str | None
    at: datetime


class Sign(NamedTuple):
    """A source's day as it was just before it was aggregated. So what changes meanwhile is found by the next run."""

    rows: int = 0
    checksum: int = 0
    # A digest of its partitions and their files.
    stored: str = ""
    # Whether the source has dropped it since, so that the cache holds all that is left.
    is_dropped: bool = False


class Growth(BaseModel):
    """A day that a sensor watches. The times are seconds since 1970."""

    size: int
    has_it_since: float
    watched_since: float


class GradeSteps(BaseModel):
    """The rows of count_grades.sql."""

    # How many steps make a score of 1.
    steps: float
    rows: list[dict[str, Any]]


class RunWarning(BaseModel):
    """Something that a person should look at. It holds nothing that a task's log may not."""

    # What it is about. Of one task, the same subject on the next day is the same warning.
    about: str
    text: str
    advice: str
    # A problem means that results are missing, late or wrong.
    level: Literal["warning", "problem"] = "warning"
    # For what happened once, so that no later run can tell whether it has been mended.
    is_lasting: bool = False
    dag_id: str = ""
    task_id: str = ""
    # The first and the latest day that had it.
    since: date = date.min
    day: date = date.min

    @property
    def key(self) -> str:
        return hashlib.sha256(repr((self.dag_id, self.task_id, self.about, str(self.since))).encode()).hexdigest()[:16]


class TaskWarnings(NamedTuple):
    """The latest day that a task has run for, and what it warned of."""

    day: date
    warnings: list[RunWarning]


class Digest(BaseModel):
    day: date
    # The keys of its warnings.
    told: set[str]


@dataclass(frozen=True)
class SideFile(Generic[T]):
    """A text is stored as it is, and anything else as JSON."""

    file: Location
    kind: type[T]

    def read(self) -> T | None:
        if not self.file.exists():
            return None
        content = self.file.read_bytes()
        try:
            return cast(T, content.decode()) if self.kind is str else TypeAdapter(self.kind).validate_json(content)
        except (ValidationError, UnicodeDecodeError):
            raise LeadhiveError(f"{self.file} is damaged. Put back an earlier copy, or remove it.") from None

    def write(self, value: T) -> None:
        self.file.write_bytes(value.encode() if isinstance(value, str) else TypeAdapter(self.kind).dump_json(value))


class State:
    def __init__(self, project: Project) -> None:
        # Each scorer has a folder here too, with one for each version. No scorer's name starts with _.
        self.folder = location(project, "artifacts") / project.database
        # What the server reads in order to score.
        self.scoring = self.folder / "scoring"
        # What deliveries write down between two entries of their ledgers.
        self.deliveries = self.folder / "_deliveries"
        # Their receipts, and the note of a partition that is being rewritten.
        self.erasures = self.folder / "_erasures"
        # The messages that may quote private data, and so are kept out of the logs.
        self.errors = self.folder / "_errors"
        self._warnings = self.folder / "_warnings"
        self.digest = SideFile(self._warnings / "digest.json", Digest)
        # By the warning's key.
        self.accepted_warnings = SideFile(self._warnings / "accepted.json", dict[str, Acceptance])
        # A hash of what the table has for its latest day.
        self.published_warnings = SideFile(self._warnings / "published", str)

    def warnings_of(self, dag_id: str, task_id: str) -> SideFile[TaskWarnings]:
        return SideFile(self._warnings / "tasks" / f"{dag_id}--{task_id}.json", TaskWarnings)

    def all_warnings(self) -> list[RunWarning]:
        files = [each for each in (self._warnings / "tasks").children() if each.name.endswith(".json")]
        return [each for file in files if (kept := SideFile(file, TaskWarnings).read()) for each in kept.warnings]

    def running_write(self, table: str, *partition: object) -> SideFile[str]:
        """The id by which a later attempt can cancel the statement. It is empty until that has started."""
        return SideFile(self.folder / "writes" / "-".join(map(str, [table, *partition])), str)

    def grade_steps(self, scorer: str, day: date) -> SideFile[GradeSteps]:
        """From the task grade to count_grades. An XCom would show private scores, and outlive a rerun of the day."""
        return SideFile(self.folder / "_counted" / f"{scorer}-{day}.json", GradeSteps)

    def offsets(self, destination: str) -> SideFile[list[tuple[int, int]]]:
        """Each Kafka partition, with the next offset to copy."""
        return SideFile(self.folder / "offsets" / destination, list[tuple[int, int]])

    def export_owner(self, day: date, format_: str) -> SideFile[str]:
        """The login that took the default name."""
        return SideFile(self.folder / "export_owners" / f"{day}.{format_}", str)

    def by_shares_since(self, scorer: str) -> SideFile[date]:
        """The day on which a scorer without `grades` turned from the fixed bounds to shares."""
        return SideFile(self.folder / scorer / "by_shares_since.json", date)

    def acceptance(self, day: date, change: str, of: str | None) -> SideFile[Acceptance]:
        return SideFile(self.folder / "_accepted" / str(day) / f"{change}__{of or 'run'}.json", Acceptance)

    def signs(self, source: str, reading: object) -> SideFile[dict[date, tuple[str, Sign]]]:
        """Each cached day, with the build that its sign speaks for. `reading` is all that decides a row's day."""
        return SideFile(self._of_source(source, "signs", reading), dict[date, tuple[str, Sign]])

    def measures(self, source: str, layout: object) -> SideFile[Sequence[tuple[str, str, str, str]]]:
        """Those in the cache of the source's features."""
        return SideFile(self._of_source(source, "measures", layout), list[tuple[str, str, str, str]])

    def control_redone(self, audience: str) -> SideFile[str]:
        """It changes whenever a published day's control group is written again."""
        return SideFile(self.folder / "_audiences" / f"{audience}.redone", str)

    def growth(self, source: str, table: str) -> SideFile[dict[date, Growth]]:
        return SideFile(self._of_source(source, "growth", table), dict[date, Growth])

    def first_day(self, source: str, table: str, history_from: date | None) -> SideFile[date]:
        """The oldest day that a scorer has found in the source."""
        return SideFile(self._of_source(source, "first_day", (table, history_from)), date)

    def _of_source(self, source: str, kind: str, about: object) -> Location:
        return self.folder / "_sources" / f"{source}.{kind}.{hashlib.sha256(repr(about).encode()).hexdigest()[:8]}.json"
