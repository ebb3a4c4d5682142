"""Imports a list of user ids, with or without values, into an imported tag.

The list is a file in the upload location, a table in Hive, or a table behind an Airflow SQL connection. It holds from
`day` until it is replaced or expires. The task's log and its XCom give the rows read, the duplicates and the ids that
match no user.

**The tag appears** with the next runs of `user_tags` and `user_profile`. Rerun them for published days.

**A refused import changes nothing.** Correct the file and trigger again. `undo` takes back one that was wrong.
"""

from collections.abc import Iterator

from airflow.sdk import DAG, Param

from leadhive.config.project import Project
from leadhive.config.tags import Imported
from leadhive.operators.dag import new_dag
from leadhive.operators.params import TABLE_NAME, accept_param, day_param, text_param
from leadhive.operators.tasks import Tasks
from leadhive.tags import import_tag


def build(project: Project) -> Iterator[DAG]:
    tags = [name for name, tag in project.tags.items() if isinstance(tag, Imported)]
    if not tags:
        return
    doubt = "Only if the file leaves doubt"
    params = {
        "tag": Param(tags[0] if len(tags) == 1 else None, type="string", enum=tags, title="Tag"),
        "file": text_param("File", "A CSV, xlsx, Parquet or text file, by its name in the upload location."),
        "table": text_param("Table", "Instead of a file: database.table.", pattern=TABLE_NAME),
        "connection": text_param("Connection", "The Airflow connection that the table is behind. Empty for Hive."),
        "id_column": text_param("Id column", "Needed if it is not the only column, nor called user_id or id."),
        "value_column": text_param("Value column", "Needed if it is not the only other column, nor called value."),
        "mode": Param("replace", type="string", enum=["replace", "append"], title="Mode"),
        "until": day_param("Until", "The last day on which this import holds."),
        "undo": text_param("Undo", "Instead of a list: the import to take back, by its id in the log or on the page."),
        "accept": accept_param("no_match"),
        "encoding": text_param("Encoding", "Such as utf-8 or cp1252.", section=doubt),
        "separator": text_param("Separator", "One character, or comma, semicolon, tab, pipe or space.", section=doubt),
        "date_order": text_param("Date order", "dmy or mdy.", section=doubt),
        "decimal": text_param("Decimal mark", "A dot or a comma.", section=doubt),
        "sheet": text_param("Sheet", "The name of a workbook's sheet.", section=doubt),
    }
    with new_dag(project, "import_tag", __file__, __doc__, params) as dag:
        Tasks(dag, project, check=import_tag.check_params).step(
            import_tag.import_ids, sql=["tags/import_check.sql"], one_run_at_a_time=True
        )
    yield dag
