"""The partitions of a cache of partial aggregates.

Each pass over some days writes a new one, a build, which appears only once it is whole and is never changed. For each
day the newest build counts. So runs need no lock, and a repair is just another build. A month's build sums up those
of its days, and counts for as long as they do.
"""

import hashlib
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from leadhive.config.days import ONE_DAY, days_between
from leadhive.warehouse.session import Warehouse, new_token
from leadhive.warehouse.tables import partitions

_MONTH = "month_"


class Month(NamedTuple):
    first: date
    last: date


def months_within(first: date, last: date) -> Iterator[Month]:
    for day in days_between(first, last):
        if day.day == 1 and (end := (day + timedelta(days=31)).replace(day=1) - ONE_DAY) <= last:
            yield Month(day, end)


class Builds:
    def __init__(self, names: list[str]) -> None:
        self.names = sorted(names)
        # Oldest first, and without the months.
        self.days: Mapping[str, list[date]] = {
            name: days_between(*map(date.fromisoformat, name.split("_")[-2:]))
            for name in self.names
            if not name.startswith(_MONTH)
        }
        self.newest = {day: name for name, days in self.days.items() for day in days}

    @staticmethod
    def name_for_days(first: date, last: date) -> str:
        return f"{new_token()}_{first}_{last}"

    def name_for_month(self, month: Month) -> str:
        return f"{self._start_of(month)}{new_token()}"

    def of_month(self, month: Month) -> str | None:
        start = self._start_of(month)
        return next((name for name in self.names if name.startswith(start)), None)

    @property
    def in_use(self) -> set[str]:
        months = months_within(min(self.newest), max(self.newest)) if self.newest else ()
        return {*self.newest.values(), *filter(None, map(self.of_month, months))}

    def _start_of(self, month: Month) -> str:
        made_from = repr([self.newest.get(day) for day in days_between(*month)])
        return f"{_MONTH}{month.first:%Y-%m}_{hashlib.sha256(made_from.encode()).hexdigest()[:12]}_"


def builds_of(warehouse: Warehouse, table: str) -> Builds:
    return Builds([partition["p_build"] for partition in partitions(warehouse, table)])
