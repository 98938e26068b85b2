"""Write the synthetic 25M as GroupLens would: ratings.csv, and ratings.dat with `::`.

Usage: python -m benchmarks.ratings_files FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cgrs_cli import api


def main(folder: Path) -> None:
    data = api.load({"dataset": "synthetic-25m"})
    assert data.times is not None
    columns = {
        "userId": np.array(data.user_ids, int).repeat(np.diff(data.indptr)),
        "movieId": np.array(data.item_ids, int)[data.items],
        "rating": pa.array([f"{n / 2}" for n in range(1, 11)]).take(
            np.random.default_rng(0).integers(10, size=len(data.items))
        ),
        "timestamp": data.times // 10**6,
    }
    text = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), text, options)
    rows = text.getvalue().to_pybytes()
    (folder / "ratings.csv").write_bytes(",".join(columns).encode() + b"\n" + rows)
    (folder / "ratings.dat").write_bytes(rows.replace(b",", b"::"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
