"""The leads that a day is timed on: 20 numbers, 10 categories and a label."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

if TYPE_CHECKING:
    from leadhive.warehouse.session import Warehouse

FIRST_DAY, TABLE = date(2022, 6, 1), "leadhive.leads"
NUMBERS = [f"number_{position}" for position in range(20)]
# Each with its number of values.
CATEGORIES = {f"category_{position}": size for position, size in enumerate([3, 4, 5, 6, 8, 10, 15, 20, 30, 50])}
COLUMNS = {"id": "STRING", "won": "INT", **dict.fromkeys(NUMBERS, "DOUBLE"), **dict.fromkeys(CATEGORIES, "STRING")}
ROWS_PER_FILE = 250_000


def config(**settings: Any) -> dict[str, Any]:
    features = dict.fromkeys(NUMBERS, "number") | dict.fromkeys(CATEGORIES, "category")
    return {
        "start_date": FIRST_DAY,
        "sources": {"leads": {"table": TABLE, "holds": "daily", "id": "id", "day": "p_date"}},
        "scorers": {
            "bench": {"source": "leads", "label": "won", "features": features, "retrain_every": 365, **settings}
        },
    }


def create_source(warehouse: "Warehouse", files: Path, days: list[date]) -> None:
    """Every day reads the same files."""
    columns = ", ".join(f"{name} {type_}" for name, type_ in COLUMNS.items())
    warehouse.execute("CREATE DATABASE IF NOT EXISTS leadhive")
    warehouse.execute(f"CREATE TABLE {TABLE} ({columns}) PARTITIONED BY (p_date STRING) STORED AS PARQUET")
    for day in days:
        warehouse.execute(f"ALTER TABLE {TABLE} ADD PARTITION (p_date='{day}') LOCATION '{files.as_uri()}'")


def write(folder: Path, count: int) -> None:
    folder.mkdir(parents=True)
    for start in range(0, count, ROWS_PER_FILE):
        pq.write_table(_leads(start, min(ROWS_PER_FILE, count - start)), folder / f"{start}.parquet")


def _leads(start: int, count: int) -> pa.Table:
    """Every feature matters a little, 5% of the values are missing, and 30% of the leads are open."""
    effects, chance = np.random.default_rng(0), np.random.default_rng(start + 1)
    numbers = chance.normal(size=(len(NUMBERS), count)).round(2)
    margin = effects.normal(size=len(NUMBERS)) @ numbers / 5 + numbers[0] * numbers[1] / 2 - 2.5
    features = dict(zip(NUMBERS, numbers, strict=True))
    for name, size in CATEGORIES.items():
        codes = chance.integers(size, size=count)
        margin += effects.normal(size=size)[codes] / 5
        features[name] = np.array([f"value {code}" for code in range(size)])[codes]
    return pa.table(
        {
            "id": pa.array(np.arange(start, start + count)).cast("string"),
            "won": pa.array(margin + chance.logistic(size=count) > 0, mask=chance.random(count) < 0.3).cast("int32"),
            **{name: pa.array(values, mask=chance.random(count) < 0.05) for name, values in features.items()},
        }
    )
