"""Scratch tables that outlast their task, for a query whose text alone decides its rows."""

import hashlib
from datetime import UTC, datetime, timedelta

from leadhive.warehouse.session import SCRATCH_PREFIX, Query, Warehouse, new_token, token_time
from leadhive.warehouse.tables import own_tables
from leadhive.warehouse.writing import read

# Spark lists a table before it has written its rows.
_IS_WHOLE = "leadhive.whole"
# Housekeeping removes scratch tables a day later.
_READ_FOR = timedelta(days=2)


def keep(warehouse: Warehouse, query: Query) -> Query:
    table = warehouse.own(f"{SCRATCH_PREFIX}{new_token()}_{_digest(query)}")
    warehouse.run("warehouse/create_scratch.sql", table=table, query=query)
    warehouse.run("warehouse/set_property.sql", table=table, key=_IS_WHOLE, value="true")
    return read(warehouse, table, {})


def kept(warehouse: Warehouse, query: Query) -> Query | None:
    oldest, digest = datetime.now(UTC) - _READ_FOR, _digest(query)
    for table in sorted(own_tables(warehouse), reverse=True):
        if (
            table.endswith(digest)
            and (token_time(table) or oldest) > oldest
            and _IS_WHOLE in warehouse.properties(table)
        ):
            return read(warehouse, table, {})
    return None


def _digest(query: Query) -> str:
    return hashlib.sha256(query.encode()).hexdigest()[:16]
