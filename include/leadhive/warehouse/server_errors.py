"""Tells a statement that is wrong from a cluster that had a fault, by what the server says."""

import re
from typing import Any

from leadhive.errors import LeadhiveError, TransientError

# The server forgot the session: it restarted, or closed it as idle.
_FORGOTTEN = re.compile(r"Invalid (Session|Operation)Handle")
# Spark's and Hive's words for a file that could not be read.
_UNREAD = re.compile(r"FAILED_READ_FILE|FileNotFoundException")
# No retry mends these, though they may come from a job that died.
_REFUSED = re.compile(r"Permission denied|AccessControlException|AccessDenied|Too many counters")
# The metastore, HDFS or the lock manager is away. The server may notice that while it compiles.
_SERVICE_AWAY = re.compile(
    r"(TTransport|SocketTimeout|ConnectTimeout|\.Connect|NoRouteToHost|SafeMode|Standby|Retriable|Lock)Exception"
    r"|Could not connect to meta store|Unable to instantiate \S+MetaStoreClient|Error in acquiring locks"
    r"|background threadpool cannot accept"
)
# The statement compiled, and its job died: containers were preempted or lost, or the application was killed.
_JOB_DIED = re.compile(
    r"return code -?\d+ from \S+\.(TezTask|MapRedTask|MoveTask)"
    r"|Job aborted|Job \d+ cancelled|stopped SparkContext|SparkContext (was|has been) shut ?down"
)
_BEFORE_GIST = re.compile(r"^([\w.]+\.HiveSQLException: )?(Error running query: (\[\S+\] )?org\.apache\.spark\S+: )?")
_AFTER_GIST = re.compile(r"\n\tat |;\n|\nSearch path: |\nThis stopped SparkContext")
_JAVA = re.compile(r"(Exception|Error|SparkContext)\b")
BROKE_OFF = "The warehouse broke off the query."


class SqlError(LeadhiveError):
    """The server refused a statement, and would do so again."""


class UnreadFileError(SqlError, TransientError):
    """Most often, another run was replacing the day that the statement read."""


def kind_of(status: Any) -> type[LeadhiveError]:
    """For a Thrift status that reports an error."""
    # Hive lists the causes apart from the message, each after a star.
    causes = [line for line in getattr(status, "infoMessages", None) or () if line.startswith("*")]
    said = "\n".join([status.errorMessage or "", *causes])
    if _REFUSED.search(said):
        return SqlError
    if _UNREAD.search(said):
        return UnreadFileError
    return TransientError if any(sign.search(said) for sign in (_FORGOTTEN, _SERVICE_AWAY, _JOB_DIED)) else SqlError


def failure(statement: str, status: Any) -> LeadhiveError:
    kind, said = kind_of(status), gist(status)
    is_readable = not issubclass(kind, TransientError) and not _JAVA.search(said)
    return kind(f"{statement} failed: {said}", for_page=None if is_readable else BROKE_OFF)


def is_forgotten(status: Any) -> bool:
    return bool(_FORGOTTEN.search(status.errorMessage or ""))


def gist(status: Any) -> str:
    """The server's message without its Java classes, stack trace, query plan or advice on catalogs."""
    said = status.errorMessage or "the server gave no reason"
    text = _BEFORE_GIST.sub("", _AFTER_GIST.split(said)[0]).strip()[:1500]
    # Of a failed job, only the end of the trace says what was wrong.
    root = next(reversed(re.findall(r"\nCaused by: (?:[\w.$]+: )*(.{1,500})", said)), "")
    return text if root in text else f"{text} Caused by: {root}"
