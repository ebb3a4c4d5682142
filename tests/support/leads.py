"""Generated leads, and a scorer for them that trains in a moment."""

import zlib

import numpy as np
import pandas as pd
import pyarrow as pa

CHANNELS = ["search", "email", "call"]


def leads(count=600, seed=0, first_id=0, shift=0, channels=CHANNELS):
    chance = np.random.default_rng(seed)
    visits, channel = chance.normal(size=count).round(2), chance.integers(0, len(channels), count)
    converted = visits * 1.2 + (channel % 2) + chance.logistic(size=count) > 0.5
    return pd.DataFrame(
        {
            "lead_id": [f"{number:05}" for number in range(first_id, first_id + count)],
            "visits": pd.Series(visits + shift).mask(chance.random(count) < 0.05),
            "channel": pd.Series(np.array(channels, object)[channel]).mask(chance.random(count) < 0.05),
            "converted": pd.Series(converted, dtype="Int64").mask(chance.random(count) < 0.15),
        }
    )


def with_wrong_training_labels(frame):
    """Only the rows that training sees are spoiled, so the held-out ones can tell which model is better."""
    trained_on = frame["lead_id"].map(lambda id_: zlib.crc32(id_.encode()) % 5 != 0)
    return frame.assign(converted=frame["converted"].mask(trained_on, 1 - frame["converted"]))


def by_day(frames):
    """One table from a frame per day."""
    stacked = pd.concat(frame.assign(p_date=str(day)) for day, frame in frames.items())
    return pa.Table.from_pandas(stacked, preserve_index=False)


def config(table, source=None, **scorer):
    features = {"visits": "number", "channel": "category"}
    quick = {"params": {"n_estimators": 12, "max_depth": 3, "learning_rate": 0.3}, "reasons": []}
    # Alone, visits has about the AUC of a likely leak.
    quick["on_leak"] = "warn"
    return {
        "sources": {"leads": {"table": table, "holds": "daily", "id": "lead_id", "day": "p_date", **(source or {})}},
        "scorers": {"scoring": {"source": "leads", "label": "converted", "features": features, **quick, **scorer}},
    }
