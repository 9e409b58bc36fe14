"""Time the workflow in a fresh project: ./run python workflow/scripts/benchmark.py [ROWS ...] [--file FILE OUTCOME]"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from restudy.project.init import init


def simulate(rows: int, path: Path) -> None:
    """Fifteen numbers with 2% gaps, four categories of up to 40 levels, and an outcome with an interaction."""
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(15, rows)).round(4)
    columns = {f"x{index}": pa.array(values, mask=rng.random(rows) < 0.02) for index, values in enumerate(x)}
    for levels in (2, 5, 12, 40):
        columns[f"c{levels}"] = pa.array([f"level{code}" for code in range(levels)]).take(
            rng.integers(levels, size=rows)
        )
    columns["y"] = pa.array(["no", "yes"]).take((x[0] + x[1] * x[2] + rng.logistic(size=rows) > 0.5).astype(int))
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def measure(project: Path, data: Path, outcome: str, target: str) -> None:
    def seconds(title: str) -> float:
        study = {"title": title, "data": str(data), "outcome": outcome}
        (project / "config/studies/timed.yaml").write_text(json.dumps(study))
        start = time.perf_counter()
        subprocess.run(
            ["snakemake", target, "--config", "studies=[timed]"], cwd=project, check=True, capture_output=True
        )
        return time.perf_counter() - start

    print(
        f"{data.name}: first run {seconds('A'):.1f} s, nothing to do {seconds('A'):.1f} s, "
        f"new title {seconds('B'):.1f} s"
    )
    for path in sorted((project / "logs/timed").rglob("*.timing.json")):
        print(
            "  {name:14}{seconds:7.1f} s{peak_mb:7} MB".format(
                name=path.name.split(".")[0], **json.loads(path.read_text())
            )
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, help="the sizes of simulated tables of 20 columns")
    parser.add_argument("--file", nargs=2, action="append", default=[], metavar=("FILE", "OUTCOME"))
    parser.add_argument("--target", default="report", help="the stage to build")
    arguments = parser.parse_args()
    for source, outcome in [*arguments.file, *((rows, "y") for rows in arguments.rows)]:
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, f"{source}-rows.csv") if isinstance(source, int) else Path(source).absolute()
            if isinstance(source, int):
                simulate(source, data)
            init(Path(folder, "project"))
            measure(Path(folder, "project"), data, outcome, arguments.target)
