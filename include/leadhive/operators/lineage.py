"""Tables as Airflow's Assets and as OpenLineage's datasets."""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import Asset, BaseHook

from leadhive.config.project import Project

DEFAULT_PORT = 10000


def asset(project: Project, table: str) -> Asset:
    name = _in_full(table)
    uri = f"hive://{project.connection}/{name.replace('.', '/')}"
    if name.startswith(f"{project.database}."):
        return Asset(name=name, uri=uri)
    # Airflow fails a task whose Asset shares only its name, or only its URI, with one that another DAG declares.
    return Asset(name=f"{name} in {project.connection}", uri=f"{uri}?as=source")


def open_lineage(project: Project, reads: Sequence[str], publishes: Sequence[str]) -> Any:
    """Named by the server's address, as other jobs on that server name the same tables."""
    from airflow.providers.openlineage.extractors import OperatorLineage
    from openlineage.client.event_v2 import Dataset

    connection = BaseHook.get_connection(project.connection)
    namespace = f"hive://{connection.host}:{connection.port or DEFAULT_PORT}"
    inputs, outputs = ([Dataset(namespace, _in_full(table)) for table in tables] for tables in (reads, publishes))
    return OperatorLineage(inputs=inputs, outputs=outputs)


def _in_full(table: str) -> str:
    return table.lower() if "." in table else f"default.{table.lower()}"
