"""HDFS over HTTP, which needs no Java on the worker."""

from functools import partial
from typing import Any

from airflow.sdk import BaseHook, Connection, conf
from airflow.sdk.exceptions import AirflowNotFoundException
from fsspec.implementations.webhdfs import WebHDFS
from pydantic import TypeAdapter

from leadhive.errors import LeadhiveError

# The name and the extras are those of Airflow's HDFS provider.
DEFAULT_CONNECTION = "webhdfs_default"
TIME_LIMIT_SECONDS = 120


class _Files(WebHDFS):
    cachable = False

    def _connect(self) -> None:
        super()._connect()
        self.session.request = partial(self.session.request, timeout=TIME_LIMIT_SECONDS)

    def _call(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super()._call(*arguments, **options)
        except RuntimeError as error:  # Such as safe mode, or a name node on standby.
            raise OSError(str(error)) from None

    def mv(self, path1: str, path2: str, **options: Any) -> None:
        """fsspec's own does nothing, in silence, if the target exists."""
        answer = self._call("RENAME", method="put", path=path1, destination=path2, renameoptions="OVERWRITE")
        # HttpFS does not know that option.
        if answer.content and not answer.json()["boolean"]:
            self.rm(path2)
            if not self._call("RENAME", method="put", path=path1, destination=path2).json()["boolean"]:
                raise OSError(f"{path1} could not be renamed")


def connect(scheme: str, host: str, connection_id: str | None) -> WebHDFS:
    """Without a connection, the name node is that of the URL."""
    try:
        connection = BaseHook.get_connection(connection_id or DEFAULT_CONNECTION)
    except AirflowNotFoundException:
        if connection_id or not host:
            raise LeadhiveError(f"Airflow has no connection {connection_id or DEFAULT_CONNECTION} for HDFS.") from None
        connection = Connection(DEFAULT_CONNECTION)
    name, _, port = host.partition(":")
    extra, flag = connection.extra_dejson, TypeAdapter(bool).validate_python
    uses_tls = scheme == "swebhdfs" or flag(extra.get("use_ssl", False))
    # An hdfs:// address has the port of Hadoop's own protocol, or a name that only Hadoop can resolve.
    names, web_port = (connection.host or name, connection.port) if scheme == "hdfs" else (name, port)
    uses_kerberos = conf.get("core", "security") == "kerberos"
    login = {"kerberos": True} if uses_kerberos else {"user": connection.login, "password": connection.password or None}
    settings = {"use_https": uses_tls, "session_verify": extra.get("verify", True), **login}
    try:
        *others, last = (
            _Files(each.strip(), web_port or (9871 if uses_tls else 9870), **settings) for each in names.split(",")
        )
    except ImportError:
        raise LeadhiveError("HDFS with Kerberos needs the Python package requests-kerberos.") from None
    return next(filter(_is_active, others), last)


def _is_active(name_node: WebHDFS) -> bool:
    try:
        name_node.info("/")
    except OSError:
        return False
    return True
