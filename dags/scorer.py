"""Scores every lead of one day inside Hive, and grades it A to F.

The day's features are scored by the model of the latest training day, compiled to SQL. A sample is compared with the
native model before anything is published to `<scorer>_grade`, or for an amount `<scorer>_value`, and to
`<scorer>_gradecount`. Where the source names accounts, `<scorer>_account` has their grades.

**Rerun** a day by clearing its run, or trigger with `day`. It uses the same model and replaces the day.
Set `retrain` to train on that day's data; the new model is used unless it is worse than the current one.

**After a failure**, correct the cause and clear the failed task. A published day stays as it was until `grade` runs.
A run that stops on a shrunken day, a missing feature or a worse model says what to `accept` if that is as it should be.
"""

from collections.abc import Iterator

from airflow.sdk import DAG, Param

from leadhive.config.lineage import Lineage
from leadhive.config.project import Project
from leadhive.lifecycle.schema import ScorerTables
from leadhive.operators.dag import new_dag
from leadhive.operators.params import accept_param
from leadhive.operators.tasks import Tasks
from leadhive.scoring import steps
from leadhive.tags.schema import TagTables


def build(project: Project) -> Iterator[DAG]:
    for name, scorer in project.scorers.items():
        params = {
            "retrain": Param(False, type="boolean", title="Retrain", description="Train on this day's data."),
            "accept": accept_param("fewer_rows", "missing_values", "no_match", "shared_outcomes", "worse_model"),
        }
        with new_dag(project, name, __file__, __doc__, params, "daily") as dag:
            tasks = Tasks(dag, project, name, not_in_backfill=["retrain"])
            tables = ScorerTables(project, name)
            sources = project.sources_of_scorer(name)
            inputs = [project.sources[source].table for source in sources]
            tags = Lineage(project).may_read(name)
            # A source may share its name with the DAG that is waited for.
            renamed = {"user_tags": "source_user_tags"} if tags else {}
            waits = [tasks.wait_for_source(source, renamed.get(source)) for source in sources]
            if tags:
                inputs.append(TagTables(project).base)
                waits.append(tasks.wait_for_table("user_tags", TagTables(project).base, only_if=steps.reads_tags))
            model_sql = "scoring/transform.sql" if scorer.scoring == "transform" else "compiler/select.sql"
            # The UDF encodes for itself.
            scoring = [model_sql] if scorer.scoring == "udf" else ["models/encode.sql", model_sql]

            featurize = tasks.step(steps.featurize, sql=["models/features.sql"], reads=inputs)
            open_leads = "models/open_until_event.sql" if scorer.label.event else "models/open_leads.sql"
            examples = [open_leads, "models/labelled.sql", "models/sample.sql"]
            train = tasks.step(steps.train, sql=examples, one_run_at_a_time=True)
            predict = tasks.step(
                steps.predict, sql=[*scoring, "models/probabilities.sql", "models/check_predicted.sql"]
            )
            verify = tasks.step(steps.verify, sql=["models/sampled.sql"])

            waits >> featurize >> train >> predict >> verify
            tasks.count_links(project.links_counted_by(name), after=featurize)
            if scorer.label.classes:
                verify >> tasks.step(
                    steps.classify, sql=["models/classify.sql"], reads=inputs, publishes=[tables.classes.name]
                )
            else:
                grades = [tables.grade.name]
                grade = tasks.step(
                    steps.grade, sql=["models/grade.sql", "models/count_grades.sql"], reads=inputs, publishes=grades
                )
                count_grades = tasks.step(
                    steps.count_grades, sql=["models/top_leads.sql"], reads=grades, publishes=[tables.gradecount.name]
                )
                monitor = tasks.step(
                    steps.monitor,
                    sql=["models/outcomes.sql", "models/sampled.sql"],
                    reads=grades,
                    publishes=[tables.drift.name],
                )

                verify >> grade >> count_grades >> monitor
                if tables.has_accounts:
                    grade >> tasks.step(
                        steps.grade_accounts,
                        sql=["models/accounts.sql", "models/grade_accounts.sql"],
                        reads=grades,
                        publishes=[tables.account.name],
                    )
        yield dag
