"""`leadhive score`."""

import importlib
import os
import tempfile
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import yaml
from typer import Option

from leadhive import paths
from leadhive.cli import console, options
from leadhive.cli.load import with_row_ids
from leadhive.cli.workspace import Workspace, workspace
from leadhive.config.days import last_ended_day
from leadhive.config.loader import load_project
from leadhive.config.scorers import GRADES
from leadhive.errors import LeadhiveError

if TYPE_CHECKING:
    import pyarrow as pa

    from leadhive.cli.scorer_from_file import Inferred

SCORER = "score"
# The file and its grades are held in memory, to put the grades in the file's order.
MAX_ROWS = 2_000_000
SMALL_ROWS = 200_000
_ID = "leadhive_id"
_SHARED_KEYS = {"connection", "session_settings", "staging", "artifacts", "timezone"}


def score(
    file: options.File,
    label: Annotated[str, Option(help="The column that says who converted. An empty cell is an open lead.")],
    out: Annotated[Path, Option(help="The CSV or xlsx file to write.")],
    positive: options.Positive = None,
    id_column: options.Id = None,
    exclude: options.Exclude = None,
    algorithm: Annotated[str, Option(help="xgboost, random_forest, logistic or auto.")] = "xgboost",
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
) -> None:
    """Train on a file's labelled rows, and score and grade all its rows with the scoring DAG."""
    import pyarrow as pa

    from leadhive.cli.scorer_from_file import infer, tell_inferred
    from leadhive.files import ReadOptions, read_table

    _check_out(file, out)
    reading = ReadOptions(encoding, separator, date_order, decimal, sheet)
    with read_table(file, id_column=id_column, options=reading) as table:
        if table.rows > MAX_ROWS:
            raise LeadhiveError(f"{file.name} has over {MAX_ROWS:,} rows. Use `leadhive init`, `load` and `run`.")
        rows = table.to_arrow()
        found = infer(table, rows, label=label, positive=positive, id_column=id_column, exclude=exclude or ())
    tell_inferred(table, found)
    if found.id:
        rows = rows.append_column(_ID, rows[found.id].cast(pa.string()))
        _check_ids(file, table.headers[found.id], rows[_ID])
    else:
        rows = pa.Table.from_batches(with_row_ids(rows.to_batches(), _ID))
    with tempfile.TemporaryDirectory(prefix="leadhive-") as folder:
        Path(folder, "score.yml").write_text(
            yaml.safe_dump(_config(found, algorithm), sort_keys=False).replace("${", "$${")
        )
        os.environ["LEADHIVE_CONFIG"] = folder
        with workspace("score", load_project(folder), small_data=len(rows) < SMALL_ROWS) as space:
            results = _score(space, rows, out)
    model = results["train"]
    if leaks := [found.headers[name] for name in model["likely_leaks"]]:
        console.show(f"Likely leaks: {', '.join(leaks)}. If one is known only after the outcome, --exclude it.")
    quality = "too few held-out rows for an AUC" if model["auc"] is None else f"held-out AUC {model['auc']:.4f}"
    console.show(f"{len(rows):,} leads written to {out}, {quality}")
    console.show_grades(results["count_grades"])
    console.tell(f"The model's report is {model['report']}")


def _check_out(file: Path, out: Path) -> None:
    if out.suffix.lower() not in (".csv", ".xlsx") or out.is_dir():
        raise LeadhiveError(f"--out is {out}. Name a file that ends in .csv or .xlsx.")
    if out.resolve() == file.resolve():
        raise LeadhiveError(f"--out would replace {file.name}, the file to score. Choose another name.")
    out.parent.mkdir(parents=True, exist_ok=True)


def _check_ids(file: Path, header: str, ids: "pa.ChunkedArray") -> None:
    if ids.null_count:
        raise LeadhiveError(f'{file.name}: {ids.null_count:,} rows have no id in "{header}".')
    if repeated := [each["values"] for each in ids.value_counts().to_pylist() if each["counts"] > 1]:
        examples = ", ".join(map(repr, repeated[:3]))
        raise LeadhiveError(f'{file.name}: {len(repeated):,} ids in "{header}" are repeated, such as {examples}.')


def _config(found: "Inferred", algorithm: str) -> dict[str, Any]:
    project = load_project(paths.config())
    database = f"leadhive_score_{os.urandom(4).hex()}"
    scorer = {"source": "file", "label": found.label, "features": found.features, "algorithm": algorithm}
    return {
        **project.model_dump(include=_SHARED_KEYS),
        "database": database,
        "start_date": last_ended_day(project.timezone).isoformat(),
        "sources": {"file": {"table": f"{database}.leads", "holds": "static", "id": _ID}},
        "scorers": {SCORER: {**scorer, "reasons": list(GRADES), "scoring": "auto"}},
    }


def _score(space: Workspace, rows: "pa.Table", out: Path) -> dict[str, Any]:
    # For the task train, while the engine is still starting.
    importlib.import_module("leadhive.models.training_calendar")
    runner, day = space.runner, space.project.start_date
    from leadhive.warehouse.loading import load
    from leadhive.warehouse.tables import drop_database

    try:
        console.progress(f"Loading {len(rows):,} rows")
        with space.session() as session:
            load(session, "leads", rows.schema, rows.to_batches(), len(rows))
        # A file cannot drift from itself, and has no earlier day.
        results = runner.run(SCORER, day, without="monitor")
        _write(space, day, rows[_ID].to_pylist(), out)
    finally:
        with space.session() as session:
            drop_database(session.warehouse)
    return results


def _write(space: Workspace, day: date, ids: list[str], out: Path) -> None:
    from leadhive.files import write_export
    from leadhive.models.schema import ScorerTables
    from leadhive.warehouse.writing import read

    table = ScorerTables(space.project, SCORER).grade
    columns = [column.name for column in table.columns]
    with (
        space.session() as session,
        session.warehouse.stream(read(session.warehouse, table.name, {"p_date": day})) as (_, batches),
    ):
        by_id = {row[0]: row[: len(columns)] for batch in batches for row in batch}
    write_export(out, columns, [[by_id[lead] for lead in ids]], byte_order_mark=False)
