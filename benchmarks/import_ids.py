"""An import of 5 million ids, against pandas reading the same file and writing it as Parquet.

Each runs in a process of its own, whose peak memory is reported. Usage: python benchmarks/import_ids.py [IDS]
"""

import sys
from datetime import date
from functools import partial
from pathlib import Path

from harness import apart, project_on_fresh_engine

DAY = date(2022, 6, 1)


def write_inputs(folder: Path, count: int) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    from leadhive.config.loader import load_project
    from leadhive.warehouse.loading import load
    from leadhive.warehouse.run import Run, connect

    ids = pa.table({"user_id": pa.array(np.random.default_rng(0).permutation(count) + 10**11).cast(pa.string())})
    (folder / "uploads").mkdir()
    pyarrow.csv.write_csv(ids, folder / "uploads" / "ids.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
    users, project = ids.slice(0, count * 9 // 10), load_project(folder)
    with connect(project) as warehouse:
        load(Run(project, warehouse, DAY), "users", users.schema, users.to_batches(), len(users))


def as_the_task(folder: Path) -> None:
    """What a worker does: parse the DAG file, then run the step."""
    from leadhive import build_dags
    from leadhive.config.loader import load_project
    from leadhive.tags.import_tag import import_ids
    from leadhive.warehouse.run import Run, connect

    dag, project = next(dag for dag in build_dags(folder) if dag.dag_id == "import_tag"), load_project(folder)
    with connect(project) as warehouse:
        print(import_ids(Run(project, warehouse, DAY, dag.params.dump() | {"file": "ids.csv"})))


def with_pandas(folder: Path) -> None:
    import pandas as pd

    pd.read_csv(folder / "uploads" / "ids.csv", dtype=str).drop_duplicates().to_parquet(folder / "ids.parquet")


def main(count: int) -> None:
    users = {"table": "leadhive.users", "holds": "static", "id": "user_id"}
    config = {"start_date": DAY, "sources": {"users": users}, "population": "users"}
    with project_on_fresh_engine(**config, tags={"survey": {"kind": "imported"}}) as (_, folder):
        apart(partial(write_inputs, folder, count))
        ours, peer = apart(partial(as_the_task, folder)), apart(partial(with_pandas, folder))
    print(f"pandas, to a local file with no check against users: {peer[0]:.1f} s, {peer[1]:.0f} MB")
    print(
        f"import_tag: {ours[0]:.1f} s, {ours[1]:.0f} MB: {ours[0] / peer[0]:.1f} and {ours[1] / peer[1]:.2f} times that"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
