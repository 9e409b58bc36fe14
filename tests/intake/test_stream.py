"""Tables that are never whole in memory."""

import pandas as pd
import pyarrow as pa
import pytest

from restudy import StudyError
from restudy.batches import Batches
from restudy.intake.stream import copy

TOTAL = """
from restudy import Result

def total(batches, *, column: str) -> Result:
    parts = [part[column].sum() for part in batches.read([column], rows=50)]
    return Result(values={"total": sum(parts), "parts": len(parts), "n": len(batches)})
"""


def test_a_copy_in_blocks_reads_back_as_the_whole_table(tmp_path, rng):
    table = pd.DataFrame({"code": rng.choice(["007", "NA", "a,\nb"], 400_000), "x": rng.normal(size=400_000)})
    table.loc[::7, "x"] = None
    table.to_csv(tmp_path / "big.csv", index=False)

    assert copy(tmp_path / "big.csv", tmp_path / "a.parquet", {}, {"x": {"type": "number"}}) == table.shape
    assert copy(tmp_path / "a.parquet", tmp_path / "b.parquet", {}, {}) == table.shape

    for source in (tmp_path / "b.parquet", table):
        parts = list(Batches(source).read(["code", "x"], rows=30_000))
        assert max(map(len, parts)) == 30_000
        pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), table, check_exact=True)


@pytest.mark.parametrize(
    "text", ["x,y\n1,2\nNA,3\n", "x,y\n1,2\n3\n", "x,x\n1,2\n", "x,y\n", "w,y\n1,2\n", "x;y\n1;2\n"]
)
def test_an_irregular_file_is_refused(tmp_path, text):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises((StudyError, pa.ArrowInvalid)):
        copy(tmp_path / "bad.csv", tmp_path / "a.parquet", {}, {"x": {"type": "number"}})


def test_only_an_analysis_of_batches_can_use_a_streamed_table(project, example):
    project.write("src/lab.py", TOTAL)
    table = {"data": {"path": "data/raw/births.csv", "stream": True}, "columns": {"bwt": {"type": "number"}}}
    project.study(**table, eda={"sum": {"method": "lab.total", "column": "bwt"}})
    project.run("snakemake")
    assert project.values("eda/sum") == {"total": example("birthwt.csv").bwt.sum(), "parts": 4, "n": 189}

    project.study(**table, eda={"overview": {}})
    assert "needs the whole table" in project.fails("snakemake")


def test_blank_lines_are_no_rows_and_codes_are_missing_however_spelled(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n-99.0,a\n\n3,-99\n\n")
    copy(tmp_path / "t.csv", tmp_path / "t.parquet", {"missing": [-99]}, {"x": {"type": "number"}})
    assert pd.read_parquet(tmp_path / "t.parquet").isna().to_numpy().tolist() == [[True, False], [False, True]]
