"""The `transform` backend: the engine streams rows through XGBoost itself."""

import json
from collections.abc import Sequence
from pathlib import Path

from leadhive.backends import shared_files
from leadhive.compiler.binning import binned
from leadhive.compiler.booster_file import booster_of
from leadhive.compiler.columns import number
from leadhive.compiler.model import Model
from leadhive.errors import LeadhiveError
from leadhive.warehouse.session import Query, Warehouse
from leadhive.warehouse.storage import Location
from leadhive.warehouse.tables import describe


def sums(warehouse: Warehouse, model: Model, table: str, keep: Sequence[str], folder: Location) -> Query:
    # Only a table can be asked for its types.
    table = warehouse.named(table) if isinstance(table, Query) else table
    types = describe(warehouse, table).types
    if unfit := [name for name in keep if types[name.lower()].startswith(("array", "map", "struct", "binary"))]:
        raise LeadhiveError(f"The transform backend cannot pass on {unfit[0]}, which is {types[unfit[0].lower()]}.")
    script = shared_files.by_content(folder, Path(__file__).with_name("stream.py").read_bytes(), ".py")
    over_bins, binnings = binned(model)
    document = booster_of(over_bins)
    document["learner"]["attributes"] = {"binnings": json.dumps([binnings[at] for at in sorted(binnings)])}
    booster = shared_files.by_content(folder, json.dumps(document).encode(), ".json")
    return warehouse.render(
        "scoring/transform.sql",
        table=table,
        keep={name: types[name.lower()] for name in keep},
        inputs=[number(model, position) for position in model.used_inputs],
        bases=dict(zip(model.output_names("margin"), model.base, strict=True)),
        command=f"python3 {_on_nodes(warehouse, script)} {_on_nodes(warehouse, booster)}",
    )


def _on_nodes(warehouse: Warehouse, file: Location) -> str:
    """The name under which a task finds the file."""
    shared_files.add(warehouse, "FILE", file)
    return file.path if file.is_local and not warehouse.dialect.copies_local_files else file.name
