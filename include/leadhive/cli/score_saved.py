"""`leadhive score --model`: grades a file with a saved scorer, and starts nothing."""

from collections import Counter
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from leadhive.cli import console
from leadhive.cli.graded_file import GradedFile
from leadhive.errors import LeadhiveError

if TYPE_CHECKING:
    from leadhive.files import ReadOptions


def score_saved(
    file: Path,
    model: Path,
    graded: GradedFile,
    id_column: str | None,
    day: date | None,
    reading: "ReadOptions",
    most_rows: int,
) -> None:
    import pandas as pd
    import pyarrow as pa

    from leadhive.cli.scorer_from_file import find_id
    from leadhive.files import read_table
    from leadhive.models import wording
    from leadhive.models.portable import PortableScorer, read_folder

    version, usage = read_folder(model)
    scorer = PortableScorer(version, usage)
    texts: list[str] = []
    # Among a few leads, a category may look like numbers, or like yes and no. Then the file is read again.
    for _ in range(2):
        with read_table(file, id_column=id_column, text_columns=texts, options=reading) as table:
            if not 0 < table.rows <= most_rows:
                raise LeadhiveError(f"{file.name} has {table.rows:,} rows. It needs one, and may have {most_rows:,}.")
            rows, columns = table.to_arrow(), scorer.match(table.schema.names)
        texts = [columns[name] for name in scorer.text_columns if not pa.types.is_string(rows[columns[name]].type)]
        if not texts:
            break
    leads = rows.select(list(dict.fromkeys(columns.values()))).to_pandas(types_mapper=pd.ArrowDtype)
    results = scorer.predict(leads, day)
    id_name = table.column(id_column) if id_column else find_id(rows, "")
    ids = rows[id_name].cast(pa.string()).to_pylist() if id_name else list(map(str, range(1, len(rows) + 1)))
    graded.write(
        {"id": ids, **results.to_dict("list")}, rows, table.headers, wording.yes_or_no_features(version.metadata)
    )
    unread = (
        f"Warning: {table.headers[columns[name]]!r} has text such as {text!r}, which counts as missing."
        for name, text in scorer.unreadable(leads).items()
    )
    for note in (*table.notes, *unread):
        console.tell(note)
    counts = ", ".join(
        f"{leads:,} {grade}" for grade, leads in sorted(Counter(results.get("grade", results.get("class"))).items())
    )
    console.show(f"{len(rows):,} leads written to {graded.path} by the model {scorer.version}: {counts}")
