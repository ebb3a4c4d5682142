"""Has the server compile each piece of SQL in the YAML, without running it."""

from collections.abc import Callable, Iterator
from functools import partial

from leadhive.config.tags import Rule, Statistic
from leadhive.errors import LeadhiveError
from leadhive.tags.column_types import column_types
from leadhive.tags.rules import warn_on_expressions
from leadhive.warehouse.run import Run
from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.sources import SourceTable


def sql_checks(run: Run) -> Iterator[Callable[[], None]]:
    project = run.project
    tags = run.warehouse.render("tags/no_user.sql", types=column_types(run))

    def rows_of(source: str) -> str:
        return SourceTable(run, source).between(run.day, run.day)

    for name, scorer in project.scorers.items():
        source = project.source_of(name)
        rows = tags if project.sources[source].holds == "events" else rows_of(source)
        for key, condition in {"train_where": scorer.train_where, "score_where": scorer.score_where}.items():
            # These may also read the tags that are joined to the leads, which only a run can tell.
            if condition and "leadhive_tag_" not in condition:
                yield partial(_compile, run, f"scorers.{name}.{key}", rows, condition=condition)
        for key, feature in scorer.features.items():
            if feature.sql and "leadhive_tag_" not in feature.sql:
                yield partial(_compile, run, f"scorers.{name}.features.{key}.sql", rows, value=feature.sql)
    for name, tag in project.tags.items():
        if isinstance(tag, Statistic) and tag.where:
            yield partial(_compile, run, f"tags.{name}.where", rows_of(tag.source), condition=tag.where)
        elif isinstance(tag, Rule):
            warn_on_expressions(project, name, tag)
            for condition in tag.conditions:
                yield partial(_compile, run, f"tags.{name}", tags, condition=condition)


def _compile(run: Run, key: str, rows: str, value: str = "1", condition: str = "TRUE") -> None:
    try:
        run.warehouse.rows("warehouse/compile.sql", rows=rows, value=value, condition=condition)
    except SqlError as error:
        raise LeadhiveError(f"{key}: the server refuses this SQL: {str(error).partition(' failed: ')[2]}") from None
