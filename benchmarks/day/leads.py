"""The leads that a day is timed on: 20 numbers, 10 skewed categories, a date and a label.

They are up to 100 days old, and about 30% are open. Each day adds 1%, closes 1%, and changes another 1%.
"""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

if TYPE_CHECKING:
    from leadhive.warehouse.session import Warehouse

TRAINING_DAY, TABLE = date(2022, 6, 1), "leadhive.leads"
NUMBERS = [f"number_{position}" for position in range(20)]
# Each with its number of values.
CATEGORIES = {f"category_{position}": size for position, size in enumerate([3, 4, 5, 6, 8, 10, 15, 20, 30, 50])}
COLUMNS = {"id": "STRING", "created_on": "STRING", "won": "INT"}
COLUMNS |= dict.fromkeys(NUMBERS, "DOUBLE") | dict.fromkeys(CATEGORIES, "STRING")
ROWS_PER_FILE = 250_000
_OLDEST, _DAYS_TO_CLOSE, _OPEN_LEADS_CHANGED = 100, 30, 0.035


def config(**settings: Any) -> dict[str, Any]:
    features = dict.fromkeys(NUMBERS, "number") | dict.fromkeys(CATEGORIES, "category")
    source = {"table": TABLE, "holds": "daily", "id": "id", "day": "p_date", "created": "created_on"}
    scorer = {"source": "leads", "label": "won", "features": features, "retrain_every": 365}
    # The first million, since the training is not what is timed.
    scorer["train_where"] = f"CAST(id AS INT) < {40 * ROWS_PER_FILE}"
    # The peer's bounds.
    scorer["grades"] = {"A": 0.8, "B": 0.6, "C": 0.4, "D": 0.2}
    return {"start_date": TRAINING_DAY, "sources": {"leads": source}, "scorers": {"bench": scorer | settings}}


def day_at(offset: int) -> date:
    return TRAINING_DAY + timedelta(days=offset)


def write(folder: Path, count: int, offsets: list[int]) -> None:
    """A copy for each of these days, which count from the training day. That one has `count` leads."""
    for offset in offsets:
        (folder / f"p_date={day_at(offset)}").mkdir(parents=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(_write_part, folder, count, offsets), range(-(-count // ROWS_PER_FILE))))


def linear_margin(numbers: np.ndarray) -> np.ndarray:
    """From a row for each of NUMBERS."""
    return np.random.default_rng(0).normal(size=len(NUMBERS)) @ np.nan_to_num(numbers) / 5


def create_source(warehouse: "Warehouse", folder: Path, count: int, offsets: list[int]) -> None:
    write(folder, count, offsets)
    columns = ", ".join(f"{name} {type_}" for name, type_ in COLUMNS.items())
    warehouse.execute("CREATE DATABASE IF NOT EXISTS leadhive")
    warehouse.execute(
        f"CREATE EXTERNAL TABLE {TABLE} ({columns}) PARTITIONED BY (p_date STRING) "
        f"STORED AS PARQUET LOCATION '{folder.as_uri()}'"
    )
    warehouse.execute(f"MSCK REPAIR TABLE {TABLE}")


def _write_part(folder: Path, count: int, offsets: list[int], part: int) -> None:
    """One file of each day. Every feature matters a little, and 5% of the values are missing."""
    effects, chance = np.random.default_rng(0), np.random.default_rng(part + 1)
    per_day = min(ROWS_PER_FILE, count - part * ROWS_PER_FILE) // _OLDEST
    days = np.arange(1 - _OLDEST, max(offsets) + 1)
    created = chance.permutation(days.repeat(per_day))
    size = len(created)
    numbers = chance.normal(size=(len(NUMBERS), size)).round(2)
    # The first effects are those of the numbers.
    effects.normal(size=len(NUMBERS))
    margin = linear_margin(numbers) + numbers[0] * numbers[1] / 2 - 2.5
    missing = chance.random((len(NUMBERS) + len(CATEGORIES), size), np.float32) < 0.05
    fixed = {"id": pa.array(np.arange(size) + part * 10 * ROWS_PER_FILE).cast("string")}
    fixed["created_on"] = pa.array([str(day_at(int(day))) for day in days]).take(created - days[0])
    for (name, values), mask in zip(CATEGORIES.items(), missing[len(NUMBERS) :], strict=True):
        shares = 1 / np.arange(1, values + 1)
        codes = chance.choice(values, size, p=shares / shares.sum())
        margin += effects.normal(size=values)[codes] / 5
        fixed[name] = pa.array([f"value {code}" for code in range(values)]).take(pa.array(codes, mask=mask))
    won, closed = margin + chance.logistic(size=size) > 0, created + chance.geometric(1 / _DAYS_TO_CLOSE, size)
    for day in range(min(offsets), max(offsets) + 1):
        changed = (created < day) & (closed > day) & (chance.random(size) < _OPEN_LEADS_CHANGED)
        numbers[:3, changed] = (numbers[:3, changed] + chance.normal(size=(3, changed.sum()))).round(2)
        if day in offsets:
            columns = {name: pa.array(numbers[at], mask=missing[at]) for at, name in enumerate(NUMBERS)}
            rows = pa.table(fixed | columns | {"won": pa.array(won, mask=closed > day).cast("int32")})
            file = folder / f"p_date={day_at(day)}" / f"{part}.parquet"
            pq.write_table(rows.select(COLUMNS).filter(created <= day), file)
