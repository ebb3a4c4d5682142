"""All that shapes a model: the YAML of its label and features, and the team's own templates."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from leadhive.config.labels import Label
from leadhive.config.lineage import Lineage
from leadhive.config.project import Project
from leadhive.config.scorers import Feature
from leadhive.config.sources import WAITING_KEYS
from leadhive.saved.readings import MACROS
from leadhive.templating.rendering import own_templates
from leadhive.upgrades import TAG_SOURCES, without_tag_sources

_FEATURES_TEMPLATE = "models/features.sql"
# The templates on the way from a source's rows to a model's inputs and labels.
_OF_LEADS = (
    "sources/rows.sql",
    "macros/times.sql",
    _FEATURES_TEMPLATE,
    MACROS,
    "models/lead_tags.sql",
    "models/encode.sql",
)
_OF_EXAMPLES = (
    "models/ages.sql",
    "models/snapshots.sql",
    "models/open_leads.sql",
    "models/open_until_event.sql",
    "sources/first_day_rows.sql",
    "models/labelled.sql",
    "models/label_in_time.sql",
    "models/outcome_days.sql",
)
_EVENT_ROWS = tuple(f"sources/{name}.sql" for name in ("events", "once", "links", "to_link", "linked"))
_OF_EVENTS = (
    *_EVENT_ROWS,
    *(f"aggregates/{name}.sql" for name in ("partial", "aged", "merged", "latest", "window")),
    "macros/measures.sql",
    "macros/aggregates.sql",
)
_OF_OTHER_SOURCES = (*_OF_EVENTS, *(f"models/{name}.sql" for name in ("joined", "anchors", "colleagues", "pointed_to")))
_OF_TAGS = (
    *(*_OF_EVENTS, "aggregates/cached.sql", "aggregates/by_value.sql", "aggregates/month.sql"),
    *(f"tags/{name}.sql" for name in ("attributes", "imported", "assemble", "derive", "cut_points")),
)
# And from there to a grade.
_OF_GRADES = ("models/probabilities.sql", "macros/scores.sql", "models/grade.sql", "models/classify.sql")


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
            found[key][TAG_SOURCES] = {
                each: _source(project, each) for each in sorted(set().union(*map(lineage.sources, tags)))
            }
        if isinstance(part, Feature) and (other := part.from_events or part.source):
            found[key]["other_source"] = _source(project, other)
            if part.from_events and (private := project.privacy.columns(other)):
                found[key]["without"] = sorted(private)
            if part.from_events and part.source:
                private = project.privacy.columns(part.source)
                found[key]["pointed_to"] = _source(project, part.source) | {"without": sorted(private)}
    if scorer.label.event:
        found["label"]["outcomes"] = _set_values(project.sources[scorer.label.event], *WAITING_KEYS)
    return found


def shaping_templates(project: Project, name: str) -> dict[str, str]:
    """The team's own templates that a scorer's examples depend on."""
    scorer, names = project.scorers[name], [*_OF_LEADS, *_OF_EXAMPLES]
    names += _EVENT_ROWS if scorer.label.event else ()
    names += _OF_OTHER_SOURCES if scorer.other_sources else ()
    names += _OF_TAGS if Lineage(project).may_read(name) else ()
    return own_templates(project.templates, names)


def grading_templates(project: Project) -> list[str]:
    """The team's own templates that stand between a lead's row and its grade."""
    return list(own_templates(project.templates, [*_OF_LEADS, *_OF_GRADES]))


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
    templates = shaping_templates(project, name)
    config = {
        "source": _source(project, project.source_of(name)),
        "definitions": list((parts if with_tag_sources else without_tag_sources(parts)).items()),
        "training": scorer.model_dump(
            include={"algorithm", "params", "sample_rows", "train_on", "train_where"}, exclude_defaults=True
        ),
        "template": templates.pop(_FEATURES_TEMPLATE, None),
        **({"templates": templates} if templates else {}),
        **({"dated": list(dated)} if dated else {}),
    }
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:8]


def _source(project: Project, name: str) -> dict[str, Any]:
    source = project.sources[name]
    logins = {"through": _source(project, source.through)} if source.through else {}
    return _set_values(source, *WAITING_KEYS) | {"table": source.table.removeprefix(f"{project.database}.")} | logins


def _set_values(section: BaseModel, *ignored: str) -> dict[str, Any]:
    """Without defaults, so that a key which a later release adds changes no hash."""
    return section.model_dump(mode="json", exclude_defaults=True, exclude=set(ignored))
