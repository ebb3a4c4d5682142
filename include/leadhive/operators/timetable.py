"""The daily DAGs' timetable. Airflow finds it through the package's entry point."""

from collections.abc import Iterable
from datetime import UTC, datetime, time
from typing import Any, ClassVar, Self

from airflow.plugins_manager import AirflowPlugin
from airflow.timetables.base import DagRunInfo, TimeRestriction
from airflow.timetables.trigger import CronPartitionTimetable
from pendulum import DateTime, instance

from leadhive.config.days import chosen_days, end_of


class EndOfDayTimetable(CronPartitionTimetable):
    """Runs at midnight for the day that ended, and backfills exactly the days that were chosen."""

    def __init__(self, zone: str) -> None:
        super().__init__("0 0 * * *", timezone=zone, run_offset=-1, key_format="%Y-%m-%d")
        self.zone = zone

    def serialize(self) -> dict[str, Any]:
        return {**super().serialize(), "zone": self.zone}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(data["zone"])

    def iter_partition_dagrun_infos(self, *, earliest: datetime, latest: datetime) -> Iterable[DagRunInfo]:
        """How Airflow 3.3 lists a backfill."""
        first, last = (datetime.combine(day, time(), UTC) for day in chosen_days(earliest, latest, self.zone))
        return super().iter_partition_dagrun_infos(earliest=first, latest=last)

    def next_dagrun_info_v2(
        self, *, last_dagrun_info: DagRunInfo | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        # How Airflow 3.2 lists a backfill: by the time of each run, which is a day after its partition.
        if restriction.catchup and restriction.earliest and restriction.latest:
            days = chosen_days(restriction.earliest, restriction.latest, self.zone)
            first, last = (instance(end_of(day, self.zone)) for day in days)
            restriction = TimeRestriction(first, last, catchup=True)
        return super().next_dagrun_info_v2(last_dagrun_info=last_dagrun_info, restriction=restriction)

    def _format_key(self, partition_date: DateTime) -> str:
        """Airflow 3.2 would give the date in UTC, which east of it is a day early."""
        return partition_date.in_timezone(self.zone).date().isoformat()


class Timetables(AirflowPlugin):
    name = "leadhive_timetables"
    timetables: ClassVar[list[type]] = [EndOfDayTimetable]  # type: ignore[misc]
