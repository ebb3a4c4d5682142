"""Runs single statements on HiveServer2 so that they can be cancelled."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from pyhive.exc import OperationalError
from TCLIService import ttypes
from thrift.Thrift import TException

from leadhive.errors import LeadhiveError, TransientError
from leadhive.warehouse.connecting import Connector, within

log = logging.getLogger(__name__)
# PyHive would log every statement whole, megabytes of model included.
logging.getLogger("pyhive.hive").setLevel(logging.WARNING)

CANCEL_LIMIT_SECONDS = 10
PLANNING_SECONDS = 2
FETCH_ROWS = 10_000
_State = ttypes.TOperationState
_UNFINISHED = {_State.INITIALIZED_STATE, _State.PENDING_STATE, _State.RUNNING_STATE}
# The server forgot the session: it restarted, or closed it as idle.
_FORGOTTEN = ("Invalid SessionHandle", "Invalid OperationHandle")
# Spark's and Hive's words for a file that could not be read.
_UNREAD = ("FAILED_READ_FILE", "FileNotFoundException")
_BEFORE_GIST = re.compile(r"^([\w.]+\.HiveSQLException: )?(Error running query: (\[\S+\] )?org\.apache\.spark\S+: )?")
_AFTER_GIST = re.compile(r"\n\tat |;\n|\nSearch path: ")


class SqlError(LeadhiveError):
    """The server refused a statement, or failed on it."""


class UnreadFileError(SqlError, TransientError):
    """Most often, another run was replacing the day that the statement read."""


class Client:
    def __init__(self, connection_id: str) -> None:
        self.connector = Connector(connection_id)
        self._connection = self.connector.connect()
        self._running: str | None = None
        self._is_stopped = False
        self.is_usable = True

    def server_name(self) -> str:
        request = ttypes.TGetInfoReq(self._connection.sessionHandle, ttypes.TGetInfoType.CLI_DBMS_NAME)
        with self._translating_errors("the handshake"):
            return str(self._connection.client.GetInfo(request).infoValue.stringValue)

    @contextmanager
    def statement(self, sql: str, name: str, on_start: Callable[[str], object] | None = None) -> Iterator[Any]:
        """A cursor on the finished statement. `on_start` gets the id by which any client can cancel it."""
        if self._is_stopped:
            raise TransientError(f"The task was stopped before {name}.")
        cursor = self._connection.cursor(arraysize=FETCH_ROWS)
        with self._translating_errors(name):
            try:
                cursor.execute(sql, async_=True)
                handle = cursor._operationHandle.operationId
                self._running = f"{handle.guid.hex()}:{handle.secret.hex()}"
                if on_start:
                    on_start(self._running)
                if self._is_stopped:
                    self.cancel()
                    raise TransientError(f"The task was stopped as {name} began.")
                self._wait(cursor, name)
                yield cursor
            except (OperationalError, LeadhiveError):
                raise
            except BaseException:
                # A time-out or Ctrl-C may have cut a reply in two, so nothing more can be read from this connection.
                self.is_usable = False
                self.cancel()
                raise
            finally:
                self._running = None
                if self.is_usable:
                    cursor.close()

    def stop(self) -> None:
        """Cancels the running statement and refuses more: Airflow lets a stopped task go on for some seconds."""
        self._is_stopped = True
        self.cancel()

    def cancel(self) -> None:
        """Cancels the running statement, if any. Safe in a signal handler, and never waits long."""
        if self._running:
            self.cancel_operation(self._running)

    def cancel_operation(self, operation: str) -> bool:
        """Says whether the server answered. It also answers for an operation that has ended."""
        identity = ttypes.THandleIdentifier(*map(bytes.fromhex, operation.split(":")))
        handle = ttypes.TOperationHandle(identity, ttypes.TOperationType.EXECUTE_STATEMENT, hasResultSet=False)

        def send() -> None:
            with closing(self.connector.connect()) as connection:
                connection.client.CancelOperation(ttypes.TCancelOperationReq(handle))
                # Spark still starts the job of a statement that it was planning. Closing cancels that job.
                time.sleep(PLANNING_SECONDS)
                connection.client.CloseOperation(ttypes.TCloseOperationReq(handle))

        try:
            within(CANCEL_LIMIT_SECONDS, send)
        except (LeadhiveError, OperationalError, TException, OSError) as error:
            log.warning("The server has not confirmed the cancel: %r", error)
            return False
        log.info("Cancelled the statement on the server.")
        return True

    def close(self) -> None:
        with suppress(OperationalError, TException, OSError):
            if self.is_usable:
                within(CANCEL_LIMIT_SECONDS, self._connection.close)
            else:
                self._connection._transport.close()
        self.is_usable = False

    def _wait(self, cursor: Any, name: str) -> None:
        pause = 0.005
        while (status := cursor.poll(get_progress_update=False)).operationState in _UNFINISHED:
            time.sleep(pause)
            pause = min(pause * 1.5, 0.5)
        if status.operationState == _State.ERROR_STATE:
            kind = UnreadFileError if any(sign in (status.errorMessage or "") for sign in _UNREAD) else SqlError
            raise kind(f"{name} failed: {_gist(status.errorMessage)}")
        if status.operationState != _State.FINISHED_STATE:
            raise TransientError(f"{name} was cancelled on the server.")

    @contextmanager
    def _translating_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except OperationalError as error:
            message = _gist(error.args[0].status.errorMessage)
            kind = TransientError if any(sign in message for sign in _FORGOTTEN) else SqlError
            raise kind(f"{name} failed: {message}") from None
        except (TException, ConnectionError, EOFError) as error:
            self.is_usable = False
            raise TransientError(f"The connection to {self.connector.server} was lost during {name}: {error}") from None


def _gist(message: str | None) -> str:
    """The server's message without its Java classes, stack trace, query plan or advice on catalogs."""
    text = _AFTER_GIST.split(message or "the server gave no reason")[0]
    return _BEFORE_GIST.sub("", text).strip()[:1500]
