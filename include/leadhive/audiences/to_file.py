"""Delivers a list as a file in the exports location."""

import tempfile
from pathlib import Path

from leadhive.audiences.parcel import Parcel, Receipt
from leadhive.config.destinations import ToFile
from leadhive.warehouse.storage import location


def send(parcel: Parcel, to: ToFile, receipt: Receipt) -> None:
    name = parcel.file_name(to.file)
    with tempfile.TemporaryDirectory() as folder:
        parcel.write(Path(folder, name))
        with Path(folder, name).open("rb") as file:
            (location(parcel.run.project, "exports") / name).write_whole(file)
    receipt.rows_sent = parcel.row_count
