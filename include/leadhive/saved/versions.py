"""What is stored of a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field

from leadhive import upgrades
from leadhive.config.event_features import EventFeature
from leadhive.config.labels import Label
from leadhive.config.project import Project
from leadhive.saved.bins import Bins
from leadhive.saved.definitions import definitions, shaping_templates
from leadhive.saved.figures import Accounts, Evaluation
from leadhive.saved.fitted import Fitted, Recipe
from leadhive.saved.labels import LabelKind, kind_of
from leadhive.saved.profiling import Profile
from leadhive.saved.readings import HeldOutBy

# The name under which drift lists the score itself.
SCORE = "probability"

Origin = Literal["calendar", "retrain", "import"]


class Learning(BaseModel):
    """Which way a model of leads was learned."""

    from_open_leads: bool = False
    # In words, with what would make it better.
    note: str = ""
    # Whether the history showed that a label of 0 may still become a 1.
    zero_is_open: bool = False
    # The features that grow by one each day.
    clocks: list[str] = []
    # The lead's age, where the YAML has no such feature.
    added: dict[str, dict[str, Any]] = {}


class Metadata(BaseModel):
    format: int = upgrades.MODEL_FORMAT
    name: str
    scorer: str
    day: date
    origin: Origin
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    # The YAML of the label and of each feature, so that a later run can tell whether it can still use the model.
    definitions: dict[str, Any]
    # The text of the team's own templates that made its examples.
    templates: dict[str, str] | None = None
    types: dict[str, str]
    recipe: Recipe
    # What from_events stands for in this model.
    derived: dict[str, EventFeature] = {}
    # By feature, the tags that its `sql` or `days_since` reads.
    tags_read: dict[str, list[str]] = {}
    learning: Learning = Learning()
    held_out_from: str | None = None
    held_out_by: HeldOutBy = None
    # The source's column for that.
    unit_column: str | None = None
    accounts: Accounts | None = None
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
    # Where they are left out: the held-out AUC that a model with them has.
    auc_with_leaks: float | None = None
    correlation: dict[str, dict[str, float | None]] = {}
    baseline: dict[str, Bins] = {}

    @property
    def kind(self) -> LabelKind:
        stored = self.definitions["label"]
        return kind_of(Label.model_construct(**{key: stored.get(key) for key in ("classes", "amount", "sum")}))

    @property
    def sample_size(self) -> int:
        return self.sampled_rows or self.train_rows + self.holdout_rows

    @property
    def cautions(self) -> dict[str, str]:
        """What must be said wherever the AUC is shown, by what it is about."""
        leaks, area, found = ", ".join(self.likely_leaks), self.evaluation.auc, {}
        if leaks and self.auc_with_leaks and area:
            found["leaks"] = (
                f"Left out as likely leaks: {leaks}. With them the AUC would be {self.auc_with_leaks:.3f}, and "
                f"without them it is {area:.3f}. To keep one that is known before the outcome, mark it "
                "`known_in_advance: true`, and train again."
            )
        elif leaks:
            found["leaks"] = (
                f"Likely leaks: {leaks}. If one is known only after the outcome, open leads are scored far worse."
            )
        return found | self.evaluation.cautions

    def _is_age_the_same(self, project: Project) -> bool:
        scorer, ((name, then),) = project.scorers[self.scorer], self.learning.added.items()
        created = scorer.label.start or project.sources[project.source_of(self.scorer)].created
        is_declared = any(created and each.days_since == created for each in scorer.features.values())
        return then.get("days_since") == created and name not in scorer.features and not is_declared

    def changed_since(self, project: Project, types: Mapping[str, str] | None = None) -> list[str]:
        """The label, features and templates of this model that are no longer defined, or typed, in the same way."""
        then, types = self.definitions, types or {}
        now = upgrades.as_recorded(definitions(project, self.scorer, self.tags_read), then)
        names = dict.fromkeys(
            [
                "label",
                *(
                    self.derived[name].family if name in self.derived else name
                    for name in self.recipe.features
                    if name not in self.learning.added
                ),
            ]
        )
        changed = [
            name for name in names if now.get(name) != then[name] or types.get(name) not in (None, self.types.get(name))
        ]
        if self.learning.added and not self._is_age_the_same(project):
            changed += self.learning.added
        own = shaping_templates(project, self.scorer)
        differing = own.items() ^ upgrades.with_templates(self, own).templates.items()
        return changed + sorted({f"sql/{name}" for name, _ in differing})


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
