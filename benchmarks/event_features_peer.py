"""Featuretools' features for event_features.py. Usage: event_features_peer.py FOLDER DEPARTMENT DAY..."""

import sys
import warnings
from pathlib import Path

import featuretools
import pandas as pd

NUMBERS = ["quantity", "sales_value", "retail_disc", "coupon_disc"]


def tables_of(lines: pd.DataFrame, department: str) -> featuretools.EntitySet:
    tables = featuretools.EntitySet()
    kinds = {"department": "Categorical", "brand": "Categorical"} | dict.fromkeys(NUMBERS, "Double")
    tables.add_dataframe(lines, "lines", index="line", make_index=True, time_index="day", logical_types=kinds)
    tables.normalize_dataframe("lines", "households", "household_id")
    tables.add_interesting_values(dataframe_name="lines", values={"department": [department]})
    tables.add_last_time_indexes()
    return tables


def main(folder: Path, department: str, days: list[str]) -> None:
    lines = pd.read_parquet(folder / "lines.parquet", columns=["household_id", "day", "department", "brand", *NUMBERS])
    primitives = {
        "agg_primitives": ["count", "sum", "mean", "std", "max", "num_unique", "time_since_last", "time_since_first"],
        "where_primitives": ["count", "sum", "mean", "time_since_last"],
        "trans_primitives": [],
    }
    for day in map(pd.Timestamp, days):
        # A cutoff time is not enough. Given later lines, it counts an empty window as 0 for a household that comes
        # back, and as NaN for one that never does.
        tables = tables_of(lines[lines["day"] <= day].reset_index(drop=True), department)
        asked = {"entityset": tables, "target_dataframe_name": "households", "cutoff_time": day, **primitives}
        ever, *recent = (
            featuretools.dfs(training_window=window, **asked)[0] for window in (None, "30 days", "90 days")
        )
        rows = ever.join([each.add_suffix(f" {place}") for place, each in enumerate(recent)])
        rows.astype(float).to_parquet(folder / f"{day.date()}.parquet")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
