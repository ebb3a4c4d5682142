"""Who has been listed or held back so far. A cache has them up to an earlier day, so that only the rest is read."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

from leadhive.audiences.schema import AudienceTables
from leadhive.config.days import as_ranges
from leadhive.warehouse.publishing import is_published
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, new_token, token_time
from leadhive.warehouse.tables import drop_partitions, ensure, if_created, partitions
from leadhive.warehouse.writing import overwrite, read

# This many days are read before the cache takes them in.
UNCACHED_DAYS = 14
# Until then, another task may still be reading a build.
_KEPT = timedelta(days=1)


def entered(run: Run, name: str, days: Sequence[date]) -> Query:
    """The rows of entered.sql for these days, which are in order."""
    warehouse, tables, share = run.warehouse, AudienceTables(run.project), run.project.audiences[name].control
    cache, redone = tables.entered, run.state.control_redone(name).read()

    def end_of_name(count: int) -> str:
        """Of a build of the first so many days."""
        return f"_{count}_{hashlib.sha256(repr((days[:count], share, redone)).encode()).hexdigest()[:12]}"

    def query(count: int, build: str | None) -> Query:
        known = build and read(warehouse, cache.name, {"audience": name, "p_build": build})
        variables = {"table": tables.control.name, "audience": name, "share": share, "known": known}
        return warehouse.render("audiences/entered.sql", ranges=as_ranges(days[count:]), **variables)

    stored = if_created(warehouse, cache.name, lambda: partitions(warehouse, cache.name, audience=name))
    counts = {each["p_build"]: int(each["p_build"].split("_")[-2]) for each in stored}
    sound = [(count, build) for build, count in counts.items() if build.endswith(end_of_name(count))]
    count, build = max((each for each in sound if each[0] < len(days)), default=(0, None))
    if len(days) - count <= UNCACHED_DAYS:
        return query(count, build)
    partition = {"audience": name, "p_build": new_token() + end_of_name(len(days))}
    ensure(warehouse, cache)
    overwrite(warehouse, cache, partition, query(count, build))
    limit = datetime.now(UTC) - _KEPT
    old = [each for each in stored if each["p_build"] != build and (token_time(each["p_build"]) or limit) < limit]
    drop_partitions(warehouse, cache.name, old)
    return read(warehouse, cache.name, partition)


@contextmanager
def redoing_control(run: Run, name: str) -> Iterator[None]:
    """Around the write of a day's groups. If the day is published, no build from before or meanwhile counts."""
    is_redone = is_published(run, AudienceTables(run.project).listed(name).name)
    if is_redone:
        run.state.control_redone(name).write(new_token())
    yield
    if is_redone:
        run.state.control_redone(name).write(new_token())
