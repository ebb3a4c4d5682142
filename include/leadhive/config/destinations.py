"""Where an audience is delivered."""

import hashlib
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from leadhive.config.base import Section
from leadhive.config.sources import TableName

ConnectionId = Annotated[str, Field(pattern=r"^[\w.-]+$", max_length=100)]
Address = Annotated[str, Field(pattern=r"^[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9.-]+$", max_length=254)]
FileFormat = Literal["csv", "xlsx"]
PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class ToFile(Section):
    file: FileFormat

    @property
    def name(self) -> str:
        return self.file


class ToTable(Section):
    connection: ConnectionId
    table: TableName

    @property
    def name(self) -> str:
        return f"{self.connection}_{self.table}".replace(".", "_")


class ToHttp(Section):
    http: ConnectionId
    endpoint: str = ""
    batch: Annotated[int, Field(ge=1, le=10_000)] = 100
    # The shape of a request, and of each row in it. Texts in them may have placeholders.
    body: JsonValue = "{{ rows }}"
    row: JsonValue = None

    @property
    def name(self) -> str:
        """Without the endpoint itself, which is a webhook's secret."""
        return f"{self.http}_{hashlib.sha256(self.endpoint.encode()).hexdigest()[:4]}".replace(".", "_")


class ToMail(Section):
    email: Annotated[tuple[Address, ...], Field(min_length=1, max_length=100)]
    smtp: ConnectionId = "smtp_default"
    format: FileFormat = "csv"

    @property
    def name(self) -> str:
        return "email"


AnyDestination = ToFile | ToTable | ToHttp | ToMail
_KINDS: dict[str, type[AnyDestination]] = {"file": ToFile, "http": ToHttp, "email": ToMail, "connection": ToTable}


def _of_its_kind(given: Any) -> AnyDestination:
    for key, kind in _KINDS.items():
        if isinstance(given, dict) and key in given:
            return kind.model_validate(given)
    raise ValueError(f"a destination has one of the keys {', '.join(_KINDS)}, as in {{file: csv}}.")


Destination = Annotated[AnyDestination, BeforeValidator(_of_its_kind)]
