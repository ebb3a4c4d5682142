"""Shared storage: the folders for models, staged files, uploads and exports."""

import io
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, NamedTuple

from leadhive import paths
from leadhive.config.project import Project
from leadhive.errors import LeadhiveError, TransientError
from leadhive.warehouse.stores import Store, store_at

# The folder in the upload location for files that came through the Upload page.
FROM_PAGE = "from_page"

# While this is set, what is written is thrown away and nothing is removed.
is_dry_run = ContextVar("is_dry_run", default=False)

Kind = Literal["artifacts", "staging", "uploads", "exports"]


class File(NamedTuple):
    # Below the folder that was listed.
    path: str
    size: int
    # In seconds since 1970, or 0 if the store does not tell.
    modified: float

    @property
    def is_data(self) -> bool:
        """Hadoop's readers skip the others."""
        return not any(part.startswith((".", "_")) for part in self.path.split("/"))


@dataclass(frozen=True)
class Location:
    """A file or a folder, as both Airflow and the server know it.

    Airflow's ObjectStoragePath cannot serve: it has no HDFS, forgets the host, and creates buckets for folders.
    """

    store: Store
    parts: tuple[str, ...] = ()

    def __truediv__(self, name: str) -> "Location":
        return replace(self, parts=(*self.parts, *PurePosixPath(name).parts))

    def __str__(self) -> str:
        return self._below(self.store.url)

    @property
    def path(self) -> str:
        return self._below(self.store.path)

    @property
    def on_server(self) -> str:
        if not self.store.on_server:
            raise LeadhiveError(
                f"The server must read {self.store.url}, and spells that address in its own way. "
                "Give both in the YAML, as in {url: ..., on_server: ...}."
            )
        return self._below(self.store.on_server)

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def is_local(self) -> bool:
        return self.store.scheme == "file"

    def exists(self) -> bool:
        return self._info() is not None

    def is_file(self) -> bool:
        return (self._info() or {}).get("type") == "file"

    def size(self) -> int:
        with self._files() as files:
            return int(files.size(self.path))

    def children(self) -> list["Location"]:
        """None if the folder does not exist."""
        with suppress(FileNotFoundError), self._files() as files:
            found = {PurePosixPath(each) for each in files.ls(self.path, detail=False)}
            if self.is_file():
                raise NotADirectoryError(f"{self} is a file, not a folder")
            return [self / each.name for each in sorted(found - {PurePosixPath(self.path)})]
        return []

    def files_below(self) -> list[File]:
        with suppress(FileNotFoundError), self._files() as files:
            found, root = files.find(self.path, detail=True), f"{self.path.strip('/')}/"
            return [
                File(path.lstrip("/").removeprefix(root), each["size"], _modified(each)) for path, each in found.items()
            ]
        return []

    @contextmanager
    def open(self, mode: Literal["rb", "wb"]) -> Iterator[IO[bytes]]:
        """What is written takes the file's place only once the block has ended well, so nobody sees half of it."""
        if mode == "wb" and is_dry_run.get():
            yield io.BytesIO()
            return
        write = self._write_aside if self.store.has_folders else self._upload
        with self._files() as files, files.open(self.path, mode) if mode == "rb" else write(files) as file:
            yield file

    def read_bytes(self) -> bytes:
        with self.open("rb") as file:
            return file.read()

    def write_bytes(self, content: bytes) -> None:
        with self.open("wb") as file:
            file.write(content)

    def write_whole(self, content: IO[bytes]) -> None:
        with self.open("wb") as file:
            shutil.copyfileobj(content, file)

    def remove(self) -> None:
        if not is_dry_run.get():
            with suppress(FileNotFoundError), self._files() as files:
                files.rm(self.path, recursive=True)

    @contextmanager
    def _write_aside(self, files: Any) -> Iterator[IO[bytes]]:
        folder = PurePosixPath(self.path).parent
        aside = str(folder / f".{self.name[:50]}.{secrets.token_hex(4)}")
        files.makedirs(str(folder), exist_ok=True)
        try:
            with files.open(aside, "wb") as file:
                yield file
            files.mv(aside, self.path)
        except BaseException:
            with suppress(OSError):
                files.rm_file(aside)
            raise

    @contextmanager
    def _upload(self, files: Any) -> Iterator[IO[bytes]]:
        """An open file of an object store commits what it has when it is closed, even after an error."""
        with tempfile.NamedTemporaryFile(prefix="leadhive-") as whole:
            # By a handle of its own, since the writer may close it.
            with Path(whole.name).open("wb") as file:
                yield file
            files.put_file(whole.name, self.path)

    def _below(self, root: str) -> str:
        return "/".join([root.removesuffix("/"), *self.parts]) if self.parts else root

    def _info(self) -> dict[str, Any] | None:
        with suppress(FileNotFoundError, NotADirectoryError), self._files() as files:
            return dict(files.info(self.path))
        return None

    @contextmanager
    def _files(self) -> Iterator[Any]:
        try:
            yield self.store.files
        except OSError as error:
            if self.is_local or isinstance(error, FileNotFoundError):
                raise
            if isinstance(error, PermissionError):
                raise LeadhiveError(f"Airflow may not use {self}: {error}") from None
            raise TransientError(f"{self} cannot be reached: {error}") from None


def _modified(info: dict[str, Any]) -> float:
    """Each file system has its own name for it."""
    moment = info.get("mtime") or info.get("LastModified") or info.get("last_modified")
    return (
        moment.timestamp() if isinstance(moment, datetime) else float(moment or info.get("modificationTime", 0) / 1000)
    )


def at(url: str, on_server: str | None = None) -> Location:
    return Location(store_at(url, on_server))


def location(project: Project, kind: Kind) -> Location:
    given = getattr(project, kind)
    return at(given.url, given.on_server) if given and given.url else at(str(paths.home() / kind))


def upload(project: Project, name: str) -> Location:
    """A file in the upload location, which is the only place that a trigger form can read from."""
    folder = location(project, "uploads")
    relative = PurePosixPath(name)
    if relative.is_absolute() and relative.is_relative_to(folder.path):
        relative = relative.relative_to(folder.path)
    is_outside = relative.is_absolute() or ".." in relative.parts or "://" in name or "\\" in name
    if folder.is_local and not is_outside:
        is_outside = not Path(folder.path, relative).resolve().is_relative_to(Path(folder.path).resolve())
    if is_outside:
        raise LeadhiveError(f"{name} is outside the upload location. Put it in {folder}, and give its name.")
    if not (folder / str(relative)).is_file():
        raise LeadhiveError(f"There is no file {name} in the upload location, {folder}.")
    return folder / str(relative)
