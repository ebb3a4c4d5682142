"""Stores a list as a file that appears only once it is whole."""

import tempfile
from pathlib import Path

from leadhive.audiences.selection import Batches
from leadhive.warehouse.storage import Location


def store(target: Location, columns: list[str], batches: Batches) -> None:
    from leadhive.files import write_export

    with tempfile.TemporaryDirectory() as folder:
        write_export(path := Path(folder, target.name), columns, batches)
        with path.open("rb") as file:
            target.write_whole(file)
