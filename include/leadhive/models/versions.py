"""What is stored of a model."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field

from leadhive.analysis.bins import Bins
from leadhive.analysis.profiling import Profile
from leadhive.config.lineage import Lineage
from leadhive.config.project import Project
from leadhive.config.scorers import Feature, Label
from leadhive.config.sources import WAITING_KEYS
from leadhive.models.event_features import EventFeature
from leadhive.models.figures import Evaluation
from leadhive.models.fitted import Fitted, Recipe

METADATA_FORMAT = 1
# The name under which drift lists the score itself.
SCORE = "probability"
_TAG_SOURCES = "tag_sources"

Origin = Literal["calendar", "retrain", "import"]


class Metadata(BaseModel):
    format: int = METADATA_FORMAT
    name: str
    scorer: str
    day: date
    origin: Origin
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    # The YAML of the label and of each feature, so that a later run can tell whether it can still use the model.
    definitions: dict[str, Any]
    types: dict[str, str]
    recipe: Recipe
    # What from_events stands for in this model.
    derived: dict[str, EventFeature] = {}
    # By feature, the tags that its `sql` or `days_since` reads.
    tags_read: dict[str, list[str]] = {}
    held_out_from: str | None = None
    train_rows: int = 0
    holdout_rows: int = 0
    # The size of the sample, for a model that learned from more rows than that.
    sampled_rows: int | None = None
    evaluation: Evaluation = Evaluation()
    importance: dict[str, float] = {}
    profiles: dict[str, Profile] = {}
    dropped: dict[str, str] = {}
    single_feature_auc: dict[str, float] = {}
    likely_leaks: list[str] = []
    correlation: dict[str, dict[str, float | None]] = {}
    baseline: dict[str, Bins] = {}

    @property
    def sample_size(self) -> int:
        return self.sampled_rows or self.train_rows + self.holdout_rows

    def changed_since(self, project: Project, types: Mapping[str, str] | None = None) -> list[str]:
        """The label and the features of this model that are no longer defined, or typed, in the same way."""
        now, then, types = definitions(project, self.scorer, self.tags_read), self.definitions, types or {}
        # The first release did not record the sources of tags.
        if not any(_TAG_SOURCES in each for each in then.values()):
            now = _without_tag_sources(now)
        names = dict.fromkeys(
            ["label", *(self.derived[name].family if name in self.derived else name for name in self.recipe.features)]
        )
        return [
            name for name in names if now.get(name) != then[name] or types.get(name) not in (None, self.types.get(name))
        ]


@dataclass(frozen=True)
class Version:
    metadata: Metadata
    file: bytes

    @property
    def name(self) -> str:
        return self.metadata.name

    @cached_property
    def fitted(self) -> Fitted:
        return Fitted(self.metadata.recipe, self.file)


def definitions(project: Project, name: str, tags_read: Mapping[str, Sequence[str]] | None = None) -> dict[str, Any]:
    """The YAML of the label and of each feature, with that of the tags and the outcomes that they read."""
    scorer, lineage, found = project.scorers[name], Lineage(project), {}
    parts: dict[str, Label | Feature] = {"label": scorer.label, **scorer.features}
    for key, part in parts.items():
        found[key] = _set_values(part, "known_in_advance")
        if read := [tag for tag in [part.tag, *(tags_read or {}).get(key, ())] if tag in project.tags]:
            tags = lineage.with_ancestors(filter(None, read))
            found[key]["tags"] = {
                tag: _set_values(project.tags[tag], "description", "owner", "private") for tag in tags
            }
            found[key][_TAG_SOURCES] = {
                each: _source(project, each) for each in sorted(set().union(*map(lineage.sources, tags)))
            }
        if isinstance(part, Feature) and (other := part.from_events or part.source):
            found[key]["other_source"] = _source(project, other)
            if part.from_events and (private := lineage.private_columns(other)):
                found[key]["without"] = sorted(private)
    if scorer.label.event:
        found["label"]["outcomes"] = _set_values(project.sources[scorer.label.event], *WAITING_KEYS)
    return found


def config_hash(
    project: Project,
    name: str,
    dated: Sequence[str] = (),
    tags_read: Mapping[str, Sequence[str]] | None = None,
    *,
    with_tag_sources: bool = True,
) -> str:
    """Covers what changes the trained model, and nothing else: new grade bounds need no new model.

    `dated` are the features that are read as days since a date.
    """
    parts = definitions(project, name, tags_read)
    scorer = project.scorers[name]
    template = project.templates / "models" / "features.sql" if project.templates else None
    config = {
        "source": _source(project, project.source_of(name)),
        "definitions": list((parts if with_tag_sources else _without_tag_sources(parts)).items()),
        "training": scorer.model_dump(
            include={"algorithm", "params", "sample_rows", "train_on", "train_where"}, exclude_defaults=True
        ),
        "template": template.read_text() if template and template.exists() else None,
        **({"dated": list(dated)} if dated else {}),
    }
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:8]


def _source(project: Project, name: str) -> dict[str, Any]:
    source = project.sources[name]
    return _set_values(source, *WAITING_KEYS) | {"table": source.table.removeprefix(f"{project.database}.")}


def _without_tag_sources(parts: dict[str, Any]) -> dict[str, Any]:
    return {name: {key: value for key, value in part.items() if key != _TAG_SOURCES} for name, part in parts.items()}


def _set_values(section: BaseModel, *ignored: str) -> dict[str, Any]:
    """Without defaults, so that a key which a later release adds changes no hash."""
    return section.model_dump(mode="json", exclude_defaults=True, exclude=set(ignored))
