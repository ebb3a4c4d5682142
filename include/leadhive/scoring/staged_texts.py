"""Hands the server the texts that a task has worked out for some leads."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack

import pyarrow as pa

from leadhive.errors import LeadhiveError, TransientError
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.staging import staged
from leadhive.warehouse.writing import read


def staged_texts(run: Run, columns: Mapping[str, Iterable[str | None]], stack: ExitStack) -> Query | None:
    """A query that lasts as long as the stack, or None where there is no way to the server."""
    rows = pa.table({name: pa.array(column, pa.string()) for name, column in columns.items()})
    # The default folder may be out of the nodes' reach. One that the YAML names, `leadhive check` has tried with a job.
    table = staged(run, rows.schema, rows.to_batches(), len(rows), without_job=bool(run.project.staging and len(rows)))
    try:
        return read(run.warehouse, stack.enter_context(table), {})
    except TransientError:
        raise
    except (LeadhiveError, OSError) as error:
        text = f"`staging` cannot be used, so reasons take longer, and no change names its features: {error}"
        run.warn("staging", text, "`leadhive check` tries it, and says what it needs.")
        return None
