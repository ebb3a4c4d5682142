"""A team's other SQL databases, by their Airflow connections."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy
from airflow.providers.common.sql.hooks.sql import DbApiHook

from leadhive.errors import LeadhiveError, TransientError
from leadhive.warehouse.connecting import airflow_connection


@contextmanager
def database_of(connection_id: str, failure: str) -> Iterator[sqlalchemy.Connection]:
    """`failure` starts the message of an error that the database raises."""
    if not isinstance(hook := airflow_connection(connection_id).get_hook(), DbApiHook):
        raise LeadhiveError(f"The connection {connection_id} does not lead to a SQL database.")
    engine = hook.get_sqlalchemy_engine()
    try:
        with engine.connect() as database:
            yield database
    except sqlalchemy.exc.DBAPIError as error:
        is_for_good = sqlalchemy.exc.ProgrammingError | sqlalchemy.exc.DataError | sqlalchemy.exc.IntegrityError
        kind = LeadhiveError if isinstance(error, is_for_good) else TransientError
        raise kind(f"{failure} through {connection_id}: {str(error.orig).partition(chr(10))[0]}") from None
    finally:
        engine.dispose()
