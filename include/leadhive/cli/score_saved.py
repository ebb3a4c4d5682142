"""`leadhive score --model`: grades a file with a saved scorer, and starts nothing."""

from collections import Counter
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from leadhive.cli import console
from leadhive.cli.graded_file import GradedFile
from leadhive.errors import LeadhiveError

if TYPE_CHECKING:
    import pyarrow as pa

    from leadhive.files import ReadOptions
    from leadhive.models.raw_values import RawFeature

TEXTS = ("string", "varchar", "char")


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

    from leadhive.cli.scorer_from_file import find_id, where_ids_come_from
    from leadhive.files import read_table
    from leadhive.models import wording
    from leadhive.models.portable import PortableScorer, read_folder

    console.show_warnings()
    version, usage = read_folder(model)
    scorer = PortableScorer(version, usage)
    # Among a few leads, a category may look like numbers, or like yes and no.
    typed = [each for each in scorer.features if each.kind not in TEXTS and (each.kind or each.is_number)]

    def to_infer(names: list[str]) -> list[str]:
        return [column for name, column in scorer.match(names).items() if any(each.name == name for each in typed)]

    with read_table(file, id_column=id_column, to_infer=to_infer, options=reading) as table:
        if not 0 < table.rows <= most_rows:
            raise LeadhiveError(f"{file.name} has {table.rows:,} rows. It needs one, and may have {most_rows:,}.")
        rows, columns = table.to_arrow(), scorer.match(table.schema.names)
    for feature in (each for each in typed if each.kind and not each.feature.missing):
        column = columns[feature.name]
        _check_cells(rows[column], feature, f'{file.name}: "{table.headers[column]}"')
    results = scorer.predict(
        rows.select(list(dict.fromkeys(columns.values()))).to_pandas(types_mapper=pd.ArrowDtype), day
    )
    id_name = table.column(id_column) if id_column else find_id(rows.drop_columns(list(set(columns.values()))), "")
    ids = rows[id_name].cast(pa.string()).to_pylist() if id_name else list(map(str, range(1, len(rows) + 1)))
    graded.write(
        {"id": ids, **results.to_dict("list")}, rows, table.headers, wording.yes_or_no_features(version.metadata)
    )
    console.tell("\n".join([*table.notes, where_ids_come_from(table, id_name)]))
    counts = ", ".join(
        f"{leads:,} {grade}" for grade, leads in sorted(Counter(results.get("grade", results.get("class"))).items())
    )
    console.show(f"{len(rows):,} leads written to {graded.path} by the model {scorer.version}: {counts}")


def _check_cells(column: "pa.ChunkedArray", feature: "RawFeature", place: str) -> None:
    """Refuses a column whose cells would count as missing for the way that they are spelled."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from leadhive.files.spelling import without_missing

    cells = pc.unique(column).drop_null()
    if pa.types.is_string(column.type):
        # One such cell keeps the reader from settling how the others are spelled.
        if texts := without_missing(cells).drop_null().to_pylist():
            odd = [each for each in texts if not any(map(str.isdigit, each))]
            example = f", such as {odd[0]!r}" if odd else ""
            raise LeadhiveError(f"{place} has cells that are no {feature.kind}{example}. Correct or empty them.")
    elif feature.counts_days and (odd := [each for each in cells.to_pylist() if feature.value(each, date.max) is None]):
        raise LeadhiveError(f"{place} has numbers in place of days, such as {odd[0]}. Format the column as dates.")
