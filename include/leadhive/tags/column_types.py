"""The type that each tag's column will have, before any run has made it."""

from leadhive.config.lineage import PROBABILITY_SUFFIX
from leadhive.config.project import Project
from leadhive.config.tags import Attribute, Imported, Live, Mined, Rule
from leadhive.tags.imported import SQL_TYPES
from leadhive.warehouse.run import Run
from leadhive.warehouse.sources import SourceTable

LIVE_TYPES = {"count": "bigint", "sum": "double", "any": "boolean", "last": "string"}
_OF_AGGREGATE = {"any": "boolean", "first_day": "date", "last_day": "date"}
_OF_DOUBLE = ("sum", "mean", "daily_mean")
_OF_ITS_COLUMN = ("min", "max", "most_frequent")


def derived_types(project: Project, name: str, tag: Rule | Mined) -> dict[str, str]:
    if isinstance(tag, Mined):
        has_classes = project.scorers[tag.scorer].label.classes
        return {name: "string" if has_classes else "boolean", name + PROBABILITY_SUFFIX: "double"}
    return {name: "boolean" if tag.when else "string" if tag.cases else "int"}


def column_types(run: Run) -> dict[str, str]:
    """All that a rule can read."""
    types = {"user_id": "string"} | dict.fromkeys(run.project.scorers, "struct<grade:string,probability:double>")
    for name, tag in run.project.tags.items():
        if isinstance(tag, Rule | Mined):
            types |= derived_types(run.project, name, tag)
        elif isinstance(tag, Imported):
            types[name] = SQL_TYPES[tag.type]
        elif isinstance(tag, Live):
            types[name] = LIVE_TYPES[tag.aggregate]
        elif isinstance(tag, Attribute) or tag.aggregate in _OF_ITS_COLUMN:
            types[name] = SourceTable(run, tag.source).layout.types[str(tag.of)]
        else:
            types[name] = _OF_AGGREGATE.get(tag.aggregate, "double" if tag.aggregate in _OF_DOUBLE else "bigint")
    return types
