"""Makes one day's attribute, statistic and imported tags, and the rules over them, in `user_tags_base`.

**Rerun** a day by clearing its run, or trigger with `day`. It reads that source day again.
To fill in a new tag on published days and leave the others as they are, backfill with `tags`.

**A late or corrected source day** also reaches the later days whose windows cover it. `leadhive repair SOURCE DAY`
redoes them all.

**After a failure**, correct the cause and clear the failed task. A day that failed its checks stays as it was.
"""

from collections.abc import Iterator

from airflow.sdk import DAG

from leadhive.config.lineage import Lineage
from leadhive.config.project import Project
from leadhive.tags import base
from leadhive.tags.tables import TagTables
from leadhive.warehouse.dag import Tasks, accept_param, list_param, new_dag


def build(project: Project) -> Iterator[DAG]:
    if not project.population:
        return
    params = {
        "tags": list_param("Only these tags", "One a line. The day's other tags keep their published values."),
        "accept": accept_param("fewer_rows", "no_match"),
    }
    with new_dag(project, "user_tags", __doc__, params, "daily") as dag:
        tasks, lineage = Tasks(project, check=base.check_params), Lineage(project)
        sources = {project.population}.union(*map(lineage.sources, lineage.base_tags))
        inputs = [tasks.wait_for_source(source) for source in sorted(sources)]
        aggregate = tasks.step(base.aggregate, alone=True)
        publish_tags = tasks.step(base.publish_tags, publishes=[TagTables(project).base])

        inputs >> aggregate >> publish_tags
    yield dag
