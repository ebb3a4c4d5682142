"""Scores every lead of one day inside Hive, and grades it A to F.

The day's features are scored by the model of the latest training day, compiled to SQL. A sample is compared with the
native model before anything is published to `<scorer>_grade` and `<scorer>_gradecount`.

**Rerun** a day by clearing its run, or trigger with `day`. It uses the same model and replaces the day.
Set `retrain` to train on that day's data; the new model is used unless it is worse than the current one.

**After a failure**, correct the cause and clear the failed task. A published day stays as it was until `grade` runs.
A run that stops on a shrunken day, a missing feature or a worse model says what to `accept` if that is as it should be.
"""

from collections.abc import Iterator

from airflow.sdk import DAG, Param

from leadhive.config.project import Project
from leadhive.models import steps
from leadhive.models.tables import ScorerTables
from leadhive.tags.tables import TagTables
from leadhive.warehouse.dag import Tasks, accept_param, new_dag


def build(project: Project) -> Iterator[DAG]:
    for name, scorer in project.scorers.items():
        params = {
            "retrain": Param(False, type="boolean", title="Retrain", description="Train on this day's data."),
            "accept": accept_param("fewer_rows", "missing_values", "no_match", "worse_model"),
        }
        with new_dag(project, name, __doc__, params, "daily") as dag:
            tasks, tables = Tasks(project, name), ScorerTables(project, name)
            sources = dict.fromkeys(filter(None, [project.source_of(name), scorer.label.event]))
            # A source may share its name with the DAG that is waited for.
            renamed = {"user_tags": "source_user_tags"} if scorer.tags else {}
            inputs = [tasks.wait_for_source(source, renamed.get(source)) for source in sources]
            if scorer.tags:
                inputs.append(tasks.wait_for_table("user_tags", TagTables(project).base))
            featurize = tasks.step(steps.featurize)
            train = tasks.step(steps.train, alone=True)
            predict = tasks.step(steps.predict)
            verify = tasks.step(steps.verify)

            inputs >> featurize >> train >> predict >> verify
            if scorer.label.classes:
                verify >> tasks.step(steps.classify, publishes=[tables.classes.name])
            else:
                grade = tasks.step(steps.grade, publishes=[tables.grade.name])
                count_grades = tasks.step(steps.count_grades, publishes=[tables.gradecount.name])
                monitor = tasks.step(steps.monitor, publishes=[tables.drift.name])

                verify >> grade >> count_grades >> monitor
        yield dag
