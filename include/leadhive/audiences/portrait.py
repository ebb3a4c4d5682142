"""An audience at a glance, with nothing written: its size, its first rows, and how it differs from everyone else."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from leadhive.audiences import held_back
from leadhive.audiences.selection import Batches, Selection
from leadhive.config.audience_inputs import AudienceInputs
from leadhive.config.audiences import SOURCE_PREFIX, Audience
from leadhive.errors import LeadhiveError
from leadhive.profiles.steps import MOST_COMMON, open_values
from leadhive.tags.schema import TagTables
from leadhive.templating.types import NUMBER_TYPES
from leadhive.warehouse.publishing import is_published, read_published
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.tables import describe

SAMPLE_ROWS = 20
SHOWN_DIFFERENCES = 10
_VALUES_PER_TRAIT = 5
_MOST_TRAITS = 200


class Trait(NamedTuple):
    # As an audience's `columns` name it.
    name: str
    kind: str
    # None for a number.
    value: str | None = None


class Difference(NamedTuple):
    trait: Trait
    inside: float
    outside: float
    # In standard deviations, so that shares and amounts can be ranked together.
    size: float


@dataclass(frozen=True)
class Portrait:
    size: int
    everyone: int
    columns: list[str]
    sample: list[tuple[object, ...]]
    differences: list[Difference]


def portrait_of(run: Run, audience: Audience, *, with_tags: bool, with_private: bool = False) -> Portrait:
    inputs = AudienceInputs(run.project, audience)
    traits = [*(_of_tags(run) if with_tags and inputs.has_users else ()), *_of_features(run, inputs)][:_MOST_TRAITS]
    wide = Selection(run, audience.model_copy(update={"columns": tuple(trait.name for trait in traits)}))
    column_of = {value: name for name, value in wide.inputs.columns.items()}
    measured = [{**trait._asdict(), "column": column_of[wide.inputs.value(trait.name)]} for trait in traits]
    rows = wide.rows(keeps_all=True)
    groups = {row["is_chosen"]: row for row in run.warehouse.rows("audiences/compared.sql", rows=rows, traits=measured)}
    with marked_rows(run, audience, SAMPLE_ROWS, with_private=with_private) as (columns, batches):
        sample = [row for batch in batches for row in batch]
    differences = sorted(
        _differences(traits, groups), key=lambda each: (-round(each.size, 9), each.inside < each.outside)
    )[:SHOWN_DIFFERENCES]
    everyone = sum(row["members"] for row in groups.values())
    return Portrait(groups[1]["members"] if 1 in groups else 0, everyone, columns, sample, differences)


@contextmanager
def marked_rows(run: Run, audience: Audience, limit: int, *, with_private: bool) -> Iterator[tuple[list[str], Batches]]:
    """The list's columns and rows. If any audience has a control, a last column says who must not be called."""
    selection, is_held = Selection(run, audience), held_back.held_back(run, audience.of, with_private=with_private)
    columns, listed = selection.inputs.all_columns, selection.listed(selection.rows(), leadhive_user="leadhive_user")
    with selection.in_order(listed, [*columns, *["leadhive_user"] * bool(is_held)], limit) as batches:
        if is_held:
            marked = ([(*row[:-1], is_held(row[1], row[-1])) for row in batch] for batch in batches)
            yield [*columns, held_back.COLUMN], marked
        else:
            yield columns, batches


def common_values(run: Run) -> dict[str, list[str]]:
    """Of each tag on the run's day, the most common first."""
    rows, found = read_published(run, TagTables(run.project).values.name, run.day), {}  # type: ignore[var-annotated]
    for row in open_values(run.project, run.warehouse.fetch(rows) if rows else ()):
        found.setdefault(row["tag"], []).append(row["value"])
    return found


def common_in(run: Run, rows: Query, column: str) -> list[str]:
    """Of a column of text whose values are not stored, at the cost of a scan. The most common first."""
    found = run.warehouse.rows("tags/value_counts.sql", rows=rows, kinds={column: "string"}, most_common=MOST_COMMON)
    return [row["value"] for row in sorted(found, key=lambda row: (-row["users"], row["value"]))]


def _of_tags(run: Run) -> Iterator[Trait]:
    profile = TagTables(run.project).profile
    if not is_published(run, profile):
        return
    values = common_values(run)
    for name, kind in describe(run.warehouse, profile).kinds.items():
        if name not in run.project.tags or name not in run.project.privacy.open_tags:
            continue
        if kind in NUMBER_TYPES:
            yield Trait(name, kind)
        else:
            yield from (
                Trait(name, kind, value)
                for value in (["true"] if kind == "boolean" else values.get(name, [])[:_VALUES_PER_TRAIT])
            )


def _of_features(run: Run, inputs: AudienceInputs) -> Iterator[Trait]:
    """The columns that the model reads as they stand, whose values its report shows anyway."""
    from leadhive.features.examples import leads_of
    from leadhive.lifecycle.registry import Registry

    if not inputs.is_of_leads:
        return
    leads, registry, profiles = leads_of(run, inputs.audience.of), Registry(run, inputs.audience.of), {}
    with suppress(LeadhiveError):  # Without the model's files, only tags are compared.
        profiles = registry.metadata(name).profiles if (name := registry.in_use(run.day)) else {}
    for name, feature in leads.scorer.features.items():
        if feature.of and name in profiles and not (feature.contains_any or feature.source or name in leads.private):
            column, kind = SOURCE_PREFIX + feature.of, leads.table.layout.kinds[feature.of]
            if profiles[name].type == "category":
                yield from (
                    Trait(column, kind, value) for value in list(profiles[name].category_shares)[:_VALUES_PER_TRAIT]
                )
            elif kind in (*NUMBER_TYPES, "boolean"):
                yield Trait(column, kind, "true" if kind == "boolean" else None)


def _differences(traits: Sequence[Trait], groups: dict[int, dict[str, float]]) -> Iterator[Difference]:
    for place, trait in enumerate(traits if len(groups) == 2 else ()):
        inside, outside = (groups[group][f"mean_{place}"] for group in (1, 0))
        if None not in (inside, outside) and not math.isclose(inside, outside):
            spread = math.hypot(*(row[f"spread_{place}"] for row in groups.values())) / math.sqrt(2)
            yield Difference(trait, inside, outside, abs(inside - outside) / spread if spread else math.inf)
