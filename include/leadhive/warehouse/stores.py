"""Reads a storage URL: which file system it is on, and how Hadoop spells it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from airflow.sdk.io import attach, has_fs

from leadhive.errors import LeadhiveError

_HDFS = ("hdfs", "webhdfs", "swebhdfs")
_AZURE = ("abfs", "abfss")
# Hadoop's name for each scheme whose addresses it otherwise spells as Airflow does.
_ON_SERVER = {name: name for name in ("file", "s3a", "s3n", "gs", *_HDFS)} | {"s3": "s3a", "gcs": "gs", "local": "file"}
_OBJECT_STORES = ("s3", "s3a", "s3n", "gs", "gcs", *_AZURE)


@dataclass(frozen=True)
class Store:
    url: str
    scheme: str
    connection: str | None
    host: str
    # As the file system takes it.
    path: str
    on_server: str | None

    @property
    def has_folders(self) -> bool:
        """An object store has none, and asking for one would try to create the bucket."""
        return self.scheme not in _OBJECT_STORES

    @cached_property
    def files(self) -> Any:
        """The fsspec file system."""
        if self.scheme in _HDFS:
            from leadhive.warehouse.webhdfs import connect

            return connect(self.scheme, self.host, self.connection)
        if self.scheme != "file" and not has_fs(self.scheme):
            raise LeadhiveError(
                f"Airflow has no file system for {self.url}. Install leadhive's `s3` extra, or that store's provider."
            )
        files = attach(self.scheme, self.connection).fs
        # Or a process that lives long, as the API server does, would never see what others have written.
        files.dircache.use_listings_cache = False
        return files


def store_at(url: str, on_server: str | None) -> Store:
    url = url if "://" in url else f"file://{Path(url).expanduser().resolve()}"
    scheme, _, rest = url.partition("://")
    authority, slash, path = rest.partition("/")
    connection, _, host = authority.rpartition("@")
    path = slash + path
    spelled = f"{_ON_SERVER[scheme]}://{host}{path}" if scheme in _ON_SERVER else None
    if scheme in _AZURE and "." in host:
        # Hadoop's own spelling, in which the container stands before the @.
        connection, host, spelled = "wasb_default", connection, url
    return Store(url, scheme, connection or None, host, path if scheme in _HDFS else host + path, on_server or spelled)
