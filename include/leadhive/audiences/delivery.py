"""The task that delivers one list to one destination: whether it may go, and the record of how it went."""

import logging
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, date, datetime
from importlib import import_module
from typing import Any

from leadhive.audiences.parcel import Parcel, Receipt
from leadhive.audiences.schema import AudienceTables
from leadhive.config.audiences import MAX_ROWS
from leadhive.config.days import last_ended_day
from leadhive.config.destinations import AnyDestination, ToFile, ToHttp, ToMail, ToTable
from leadhive.errors import LeadhiveError, TransientError
from leadhive.warehouse import publishing
from leadhive.warehouse.acceptance import ImplausibleError, stop_unless_accepted
from leadhive.warehouse.run import Run, connect
from leadhive.warehouse.tables import partitions
from leadhive.warehouse.writing import read, rows_query

log = logging.getLogger(__name__)

LARGEST_GROWTH = 10
# Imported only by the task, since each needs a provider of its own.
_SENDERS = {ToFile: "to_file", ToTable: "to_table", ToHttp: "to_http", ToMail: "to_mail"}


def is_due(run: Run) -> bool:
    return not run.is_backfill and run.day == last_ended_day(run.project.timezone)


def delivery_days(run: Run, audience: str, **matching: str) -> list[date]:
    found = partitions(run.warehouse, AudienceTables(run.project).delivery.name, audience=audience, **matching)
    return sorted({date.fromisoformat(each["p_date"]) for each in found})


def deliver(run: Run, audience: str, to: AnyDestination, built_by: str) -> dict[str, Any]:
    """Sends the latest day's list, unless it is suddenly empty or far larger, and records the result."""
    if not is_due(run):
        (log.info if run.is_backfill else log.warning)(
            "Nothing is sent: only the latest day is, and not in a backfill."
        )
        return {"status": "not sent"}
    built, receipt = run.result_of(built_by), Receipt()

    def record(run: Run, status: str, detail: str | None = None) -> dict[str, Any]:
        row = {"status": status, **asdict(receipt), "detail": detail}
        ended = {"members": built["members"], "ended_at": datetime.now(UTC).isoformat(timespec="seconds")}
        table, place = AudienceTables(run.project).delivery, {"audience": audience, "destination": to.name}
        publishing.replace(run, table, {"p_date": run.day, **place}, rows_query(run.warehouse, table, [row | ended]))
        return row

    try:
        _hold_if_implausible(run, audience, to, built["members"])
        if built["rows"] > MAX_ROWS:
            raise LeadhiveError(f"The list has {built['rows']:,} rows, and a delivery takes {MAX_ROWS:,}. Set `top`.")
        parcel = Parcel(run, audience, to.name, built["columns"], built["rows"])
        import_module(f"{__package__}.{_SENDERS[type(to)]}").send(parcel, to, receipt)
    except (LeadhiveError, OSError) as error:
        status = "held" if isinstance(error, ImplausibleError) else "refused" if receipt.rows_refused else "failed"
        # A failure in the middle of reading the list has ended the task's own session.
        with suppress(TransientError), connect(run.project) as warehouse:
            record(replace(run, warehouse=warehouse), status, str(error)[:1000])
        raise
    return record(run, "sent")


def _hold_if_implausible(run: Run, audience: str, to: AnyDestination, members: int) -> None:
    day, before = _last_size(run, audience, to)
    if before and (not members or members >= LARGEST_GROWTH * before):
        problem = f"The list is held: {audience} has {members:,} members, and had {before:,} on {day}."
        stop_unless_accepted(run, "list_size", problem, audience)


def _last_size(run: Run, audience: str, to: AnyDestination) -> tuple[date | None, int]:
    """Of the last list that was let through, so that a wrong size does not pass on its second day."""
    tables = AudienceTables(run.project)
    for day in reversed(delivery_days(run, audience, destination=to.name)):
        place = {"p_date": day, "audience": audience, "destination": to.name}
        for row in run.warehouse.fetch(read(run.warehouse, tables.delivery.name, place)):
            if row["status"] != "held":
                return day, row["members"]
    held_since = min(delivery_days(run, audience, destination=to.name), default=run.day)
    earlier, rows = publishing.last_published(run, tables.summary, before=held_since)
    return earlier, next((row["members"] for row in rows if row["audience"] == audience), 0)
