"""Chooses the joins, columns and conditions of members.sql."""

from collections.abc import Iterator, Mapping
from datetime import date
from functools import cached_property
from typing import NamedTuple

from leadhive.config.audience_inputs import AudienceInputs, Value
from leadhive.config.base import suggest
from leadhive.config.days import parse_day
from leadhive.config.filters import Condition
from leadhive.config.lineage import Lineage
from leadhive.config.sources import ACCOUNT
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.lifecycle.schema import ScorerTables
from leadhive.profiles.steps import best_lead, has_open_leads
from leadhive.sources.table import SourceTable
from leadhive.tags.schema import TagTables
from leadhive.templating.quoting import identifier
from leadhive.templating.types import DATE_TYPES, NUMBER_TYPES, TEXT_TYPES
from leadhive.warehouse.publishing import is_published, published_days
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.tables import describe
from leadhive.warehouse.writing import read


class Join(NamedTuple):
    query: str
    name: str
    column: str
    key: str


def tables_read(inputs: AudienceInputs) -> dict[str, str]:
    """The published tables, by the name of the DAG that writes each. A scorer's second one has a suffix."""
    project, every = inputs.project, inputs.with_left_out
    tables = {name: ScorerTables(project, name).results.name for each in every for name in each.scorers}
    scorers = (each.audience.of for each in every if each.lists_accounts)
    tables |= {f"{name}-accounts": ScorerTables(project, name).account.name for name in scorers}
    return tables | ({"user_profile": TagTables(project).profile} if any(each.reads_profiles for each in every) else {})


def published_rows(run: Run, table: str, day: date) -> Query:
    if not is_published(run, table, day):
        latest = f"The latest is {max(days)}." if (days := published_days(run, table)) else "Run its DAG first."
        raise LeadhiveError(f"{day} is not published in {table}. {latest}")
    return read(run.warehouse, table, {"p_date": day})


def rows_where(run: Run, rows: str, condition: str, name: str = "audience") -> Query:
    return run.warehouse.render("audiences/where.sql", rows=rows, condition=condition, name=name)


class Members:
    def __init__(self, run: Run, inputs: AudienceInputs, day: date) -> None:
        self._run, self._inputs, self._audience, self._day = run, inputs, inputs.audience, day
        self._sql, self._kinds = run.warehouse.macros("macros/audiences.sql"), dict[str, dict[str, str]]()
        self._subjects = "leads" if inputs.is_of_leads else "profiles"
        self.id, self.user = f"{self._subjects}.{inputs.id_column}", f"{self._subjects}.user_id"

    def query(self, name: str, left_out: Query | None) -> Query:
        """`name` decides who is held back. `left_out` are the rows of keys.sql."""
        rows = {
            writer: published_rows(self._run, table, self._day) for writer, table in tables_read(self._inputs).items()
        }
        joins = list(self._joins(rows))
        conditions = [self._holds(self._audience.filter), *["leads.split = 'open'"] * self._only_open]
        if left_out:
            joins.append(Join(left_out, "left_out", "leadhive_key", self._sql.person(self.id, self.user)))
            conditions.append("left_out.leadhive_key IS NULL")
        return self._run.warehouse.render(
            "audiences/members.sql",
            id=self.id,
            user=self.user,
            columns=dict(self._columns(name)),
            conditions=conditions,
            rows=rows[self._audience.of if self._inputs.is_of_leads else "user_profile"],
            subjects=self._subjects,
            joins=joins,
        )

    def among(self, profiles: Query) -> Query:
        """Those of some other rows than the day's profiles that pass a filter on tags."""
        self._kinds["profiles"] = describe(self._run.warehouse, TagTables(self._run.project).profile).kinds
        return rows_where(self._run, profiles, self._holds(self._audience.filter), "profiles")

    @property
    def _only_open(self) -> bool:
        audience, by_score = self._audience, self._inputs.picks_by_score
        return audience.only_open or (by_score and has_open_leads(self._run, audience.of, self._day))

    @cached_property
    def _account(self) -> str:
        table = SourceTable(self._run, self._inputs.source)
        return table.someone(str(table.source.account), self._read(self._inputs.value(ACCOUNT)))

    def _joins(self, rows: Mapping[str, Query]) -> Iterator[Join]:
        run, inputs = self._run, self._inputs
        if inputs.reads_profiles:
            self._kinds["profiles"] = describe(run.warehouse, profile := TagTables(run.project).profile).kinds
            if new := [tag for tag in inputs.names("profiles") if tag not in self._kinds["profiles"]]:
                raise LeadhiveError(f"{profile} has no {new[0]} yet. Run user_tags and user_profile for {self._day}.")
            if inputs.is_of_leads:
                yield Join(rows["user_profile"], "profiles", "user_id", self.user)
        if names := inputs.names("source"):
            yield Join(self._source(names), "source", "user_id", self.id)
        if inputs.lists_accounts:
            yield Join(rows[f"{self._audience.of}-accounts"], "accounts", "account", self._account)
        for scorer in inputs.names("best"):
            yield Join(best_lead(run, scorer, self._day), f"best_{scorer}", "user_id", self.user)
        yield from (Join(rows[scorer], f"same_{scorer}", "id", self.id) for scorer in inputs.names("same"))

    def _source(self, names: list[str]) -> Query:
        table = SourceTable(self._run, self._inputs.source)
        self._kinds["source"] = table.layout.kinds
        if unknown := [name for name in names if name not in table.layout.types]:
            choices = [*table.layout.types, *Lineage(self._run.project).tag_of_column]
            raise LeadhiveError(
                f"{unknown[0]} is no column of {table.source.table}, and no tag that this audience can read. "
                f"{suggest(unknown[0], choices)}"
            )
        if not table.has_data(self._day):
            raise NotEnoughDataError(
                f"{table.source.table} no longer has {self._day}, whose columns the audience needs."
            )
        key = table.source.id if self._inputs.is_of_leads else None
        return table.user_ids(table.rows(self._day), {f"leadhive_{name}": name for name in names}, key)

    def _columns(self, name: str) -> Iterator[tuple[str, object]]:
        run, inputs, audience = self._run, self._inputs, self._audience
        yield from ((column, f"leads.{column}") for column in inputs.fixed_columns[1:])
        yield from ((column, self._read(value)) for column, value in inputs.columns.items())
        if inputs.explains:
            private, grades = run.project.privacy.features(audience.of), tables_read(inputs)[audience.of]
            yield "reasons", run.warehouse.macros("macros/grades.sql").without_private("leads.reasons", private)
            has_rules = "override" in describe(run.warehouse, grades).types
            yield "leadhive_rule", self._sql.rule() if has_rules else "CAST(NULL AS STRING)"
        if audience.per:
            yield "leadhive_group", self._read(inputs.value(audience.per))
        if inputs.lists_accounts:
            yield "leadhive_one", self._account
            yield "leadhive_account_grade", "COALESCE(accounts.grade, leads.grade)"
            yield "leadhive_account_chance", "COALESCE(accounts.probability, leads.probability)"
        elif inputs.one_per:
            yield "leadhive_one", self._sql.one(self._read(inputs.one_per))
        for origin, factor in inputs.factors:
            if self._kinds.get(origin, {}).get(factor, "double") not in NUMBER_TYPES or factor in ("grade", "id"):
                raise LeadhiveError(f"rank_by: {factor} is not a number.")
        if inputs.factors:
            yield "leadhive_worth", self._sql.worth(f"CAST({self._read(each)} AS DOUBLE)" for each in inputs.factors)
        # An account's best lead changes, and the account must stay on its side.
        held_by = f"COALESCE({self._account}, {self.id})" if inputs.lists_accounts else self.id
        yield "leadhive_held", self._sql.is_held(f"{name} ", held_by, audience.control) if audience.control else 0
        yield "leadhive_open", "IF(leads.split = 'open', 1, 0)" if inputs.is_of_leads and audience.control else 1

    def _read(self, value: Value) -> str:
        origin, name = value
        if origin in ("best", "same"):
            lead = f"best_{name}.{identifier(name)}" if origin == "best" else f"same_{name}"
            return f"{lead}.{self._run.project.scorers[name].label.score}"
        if origin == "leads" and name in ("changes", "model_grade", "override"):
            # An earlier release's table gets these columns only when the scorer next runs.
            grades = ScorerTables(self._run.project, self._audience.of).results.name
            if name not in describe(self._run.warehouse, grades).types:
                return "CAST(NULL AS STRING)"
        return f"{origin}.{identifier(f'leadhive_{name}' if origin == 'source' else name)}"

    def _holds(self, condition: Condition) -> str:
        """A comparison with NULL counts as false, so that `not` takes exactly the others."""
        if condition.all is not None:
            return f"({' AND '.join(map(self._holds, condition.all)) or 'TRUE'})"
        if condition.any is not None:
            return f"({' OR '.join(map(self._holds, condition.any)) or 'FALSE'})"
        if condition.negated:
            return f"(NOT {self._holds(condition.negated)})"
        return str(self._run.warehouse.macros("macros/values.sql").is_true(self._comparison(condition)))

    def _comparison(self, leaf: Condition) -> str:
        if scorer := leaf.scorer:
            lead = "leads" if scorer == self._audience.of else f"best_{scorer}.{identifier(scorer)}"
            return self._sql.is_in(f"{lead}.grade", leaf.grades)
        asked = Value("profiles", leaf.tag) if leaf.tag else Value("source", str(leaf.column))
        value, kind = self._read(asked), self._kinds[asked.origin][asked.name]
        if leaf.value is None:
            is_set = self._sql.has_text(value) if kind in TEXT_TYPES else self._sql.is_set(value)
            return is_set if leaf.op == "is_set" else f"NOT ({is_set})"
        # Hive would compare unlike types silently, and the engines would not agree on how.
        fits = (int, float) if kind in NUMBER_TYPES else (bool,) if kind == "boolean" else (str,)
        for each in (wanted := leaf.value if isinstance(leaf.value, list) else [leaf.value]):
            if kind in DATE_TYPES and str(parse_day(each, f"filter: {asked.name}")) != each:
                raise LeadhiveError(f"filter: write {each!r} as yyyy-mm-dd, with its zeros.")
            if type(each) not in fits or "<" in kind or (leaf.op == "contains" and fits != (str,)):
                raise LeadhiveError(f"filter: {asked.name} is of type {kind}, so {leaf.op} {each!r} does not fit.")
        value = self._sql.day_of(value) if kind in DATE_TYPES else value
        # Hive 3 refuses to compare a BIGINT with a DOUBLE.
        value = f"CAST({value} AS DOUBLE)" if float in map(type, wanted) else value
        special = {"in": self._sql.is_in, "contains": self._sql.contains}.get(leaf.op)
        return special(value, leaf.value) if special else self._sql.compares(value, leaf.op, leaf.value)
