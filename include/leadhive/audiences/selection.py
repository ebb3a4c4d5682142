"""The queries that select an audience from published days."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any

from leadhive.audiences.left_out import LeftOut, with_users
from leadhive.audiences.members import Members, tables_read
from leadhive.config.audience_inputs import AudienceInputs
from leadhive.config.audiences import Audience
from leadhive.config.days import ONE_DAY
from leadhive.errors import LeadhiveError, TransientError
from leadhive.lifecycle.schema import ScorerTables
from leadhive.templating.quoting import identifier
from leadhive.warehouse.publishing import is_pending, published_days
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, Row
from leadhive.warehouse.writing import read

Batches = Iterator[list[tuple[Any, ...]]]


class Selection:
    def __init__(self, run: Run, audience: Audience, name: str = "") -> None:
        """`name` decides who is held back."""
        self.inputs = AudienceInputs(run.project, audience)
        self._run, self._warehouse, self._audience, self._name = run, run.warehouse, audience, name

    def days(self) -> set[date]:
        """Those on which all that the audience reads is published."""
        return set.intersection(*(published_days(self._run, table) for table in tables_read(self.inputs).values()))

    def rows(self, since: date | None = None, *, keeps_all: bool = False) -> Query:
        """The rows of ranked.sql. With `since` they include those who have left, and with `keeps_all` everyone."""
        inputs, only_new = self.inputs, self._audience.only_new
        earlier = since or (self._bare._day_before() if only_new else None)
        today = self._ranked(self._run.day, keeps_all=keeps_all or bool(since and not only_new))
        if not earlier:
            return today
        columns = [*inputs.all_columns[2:], "leadhive_user", "leadhive_open", *["leadhive_rule"] * inputs.explains]
        # A job of its own, since Tez by default fails a job of many parts.
        before = read(self._warehouse, self._warehouse.named(self._bare._ranked(earlier)), {})
        return self._warehouse.render(
            "audiences/audience.sql", today=today, earlier=before, columns=columns, only_new=only_new
        )

    def members(self) -> Query:
        """The rows of ranked.sql, new or not."""
        return self._ranked(self._run.day)

    def still_allowed(self, listed: str) -> str:
        """A published list, less those who have opted out since it was built."""
        if not (keys := self._left_out(self._run.day, selects_anew=True)):
            return listed
        rows = with_users(self._run, self.inputs, listed)
        return self._warehouse.render("audiences/allowed.sql", rows=rows, keys=keys)

    def listed(self, rows: str, **more: str) -> Query:
        """The list as people get it, from `rows`."""
        inputs, words = self.inputs, self._warehouse.macros("audiences/reasons.sql")
        columns = {inputs.id_column: "leadhive_id"} | {name: identifier(name) for name in inputs.all_columns[2:]} | more
        if inputs.explains:
            columns["reasons"] = words.in_words(self._yes_or_no_features())
        parts = words.taken_apart("reasons") if inputs.explains else ""
        return self._warehouse.render("audiences/listed.sql", rows=rows, columns=columns, parts_of_reasons=parts)

    def sizes(self, rows: str) -> dict[str, int]:
        found = self._warehouse.rows("audiences/sizes.sql", rows=rows)
        if twice := next(filter(None, (row["repeated"] for row in found)), None):
            raise LeadhiveError(f"The source has several rows for {twice!r} on {self._run.day}. Keep one for each id.")
        kinds: dict[str, Row] = {"rows": {"is_chosen": 1, "is_held": 0}, "held_back": {"is_chosen": 1, "is_held": 1}}
        kinds |= {"members": {}} | {change: {"change": change} for change in ("joined", "stayed", "left")}
        return {name: sum(row["members"] for row in found if kinds[name].items() <= row.items()) for name in kinds}

    @property
    def order(self) -> list[str]:
        """The list's columns that put the best first, and with `per` group by group."""
        per, columns = self._audience.per, self.inputs.columns
        group = [next((name for name in columns if columns[name] == self.inputs.value(per)), per)] if per else []
        return list(dict.fromkeys([*group, "rank", self.inputs.id_column]))

    @contextmanager
    def in_order(self, listed: str, columns: list[str], limit: int, first: Sequence[str] = ()) -> Iterator[Batches]:
        """These columns of a list, sorted by those in `first` and then in its own order."""
        order = [*first, *self.order]
        selected = list(dict.fromkeys([*columns, *order]))
        query = self._warehouse.render("audiences/in_order.sql", rows=listed, columns=selected, by=order, limit=limit)
        with self._warehouse.stream(query) as (_, batches):
            yield ([row[: len(columns)] for row in batch] for batch in batches)

    @property
    def _bare(self) -> "Selection":
        """Who is selected must not depend on the columns that are only shown."""
        return Selection(self._run, self._audience.model_copy(update={"columns": (), "to": ()}), self._name)

    def _yes_or_no_features(self) -> list[str]:
        from leadhive.lifecycle.registry import Registry

        table = ScorerTables(self._run.project, self._audience.of).results.name
        used = self._warehouse.rows("models/model_of_day.sql", table=table, day=self._run.day)
        return sorted(Registry(self._run, self._audience.of).yes_or_no_features(used[0]["model_version"]))

    def _day_before(self) -> date | None:
        """Selected anew from that day's inputs, so that it does not matter whether its own list was built."""
        run, yesterday = self._run, self._run.day - ONE_DAY
        if any(is_pending(run, table, yesterday) for table in tables_read(self.inputs).values()):
            raise TransientError(f"Who is new cannot be told until {yesterday} has been redone.")
        day = max((each for each in self.days() if each < run.day), default=None)
        if day != yesterday and run.day > run.project.start_date:
            text = f"{yesterday} is not published, so {f'new means new since {day}' if day else 'all are new'}."
            run.warn("who is new", text, "Run that day, and then this one again.")
        return day

    def _left_out(self, day: date, *, selects_anew: bool = False) -> Query | None:
        run = replace(self._run, day=day)

        def select(name: str) -> Query:
            return Selection(run, run.project.audiences[name], name)._bare._ranked(day)

        return LeftOut(run, self.inputs).keys(select, selects_anew=selects_anew)

    def _ranked(self, day: date, *, keeps_all: bool = False) -> Query:
        audience, members = self._audience, Members(self._run, self.inputs, day).query(self._name, self._left_out(day))
        by_grade = ["grade", f"{self.inputs.fixed_columns[-1]} DESC"] * self.inputs.is_of_leads
        by_grade[:0] = ["leadhive_account_grade", "leadhive_account_chance DESC"] * self.inputs.lists_accounts
        order = [*(["leadhive_worth DESC"] if audience.rank_by else by_grade), "leadhive_id"]
        if audience.one_per:
            members = self._warehouse.render("audiences/one_per.sql", members=members, order=order)
        return self._warehouse.render(
            "audiences/ranked.sql",
            members=members,
            matches="leadhive_is_best" if audience.one_per else "leadhive_matches",
            has_groups=bool(audience.per),
            order=order,
            top=audience.top,
            has_control=bool(audience.control),
            keeps_all=keeps_all,
        )
