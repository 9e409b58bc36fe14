"""Freezing, comparing, verifying and bundling results."""

import hashlib
import json
import shutil
import subprocess
import zipfile

import pytest

LAB = """
from restudy import Result

def run(data, *, column: str = "bwt") -> Result:
    means = data.groupby("smoke")[column].mean()
    return Result(values={"mean": data[column].mean()}, tables={"means": means, "heaviest": data.nlargest(3, column)})
"""
ENTRY = {"mine": {"method": "lab.run"}}


@pytest.fixture
def built(project):
    project.write("src/lab.py", LAB)
    project.study(inference=ENTRY)
    return project


def test_freeze_diff_and_verify(built):
    built.run("snakemake", "inference", "--config", "seed=7")
    built.run("restudy", "freeze", "first")
    frozen = built.contents("frozen/first")
    assert json.loads(frozen["frozen/first/frozen.json"]) == {"format": 1, "seeds": {"trial": 7}}
    assert "frozen/first/trial/inference/mine/means.csv" in frozen and not any(
        b"4990" in content for name, content in frozen.items() if "provenance" not in name
    )
    assert "exists already" in built.fails("restudy", "freeze", "first")
    assert "No number has moved" in built.run("restudy", "diff", "first")
    assert "byte for byte" in built.run("restudy", "verify")

    built.edit("data/raw/births.csv", ",2523\n", ",2712\n")
    built.edit("src/lab.py", "nlargest(3", "nlargest(4")
    assert "not current" in built.fails("restudy", "diff", "first")
    assert "mine/values.json differs" in built.fails("restudy", "verify")
    built.run("snakemake", "inference", "--config", "seed=7")
    output = built.run("restudy", "diff", "first")
    assert "mean: 2944.587 -> 2945.587 (+1, +0.034%)" in output and "means.csv [0] bwt" in output
    assert "Changed: data (results/trial/clean/data.parquet); code (src/lab.py)" in output
    assert "Differences: 2" in built.fails("restudy", "verify", "first")
    assert "match 'first'" in built.run("restudy", "verify", "first", "--tolerance", "0.01")


def test_provenance_names_the_data_commit_changes_and_code(built):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=built.root, text=True).strip()

    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=Start"]):
        git(*command)
    built.study(inference={"mine": ENTRY["mine"] | {"column": "age"}})
    built.run("snakemake", "results/trial/provenance.json")
    record = json.loads(built.result("provenance.json").read_text())
    assert (record["git"]["commit"], record["git"]["uncommitted"]) == (
        git("rev-parse", "HEAD"),
        ["config/studies/trial.yaml"],
    )
    assert (
        record["sources"]["trial/acquire"]["sha256"]
        == hashlib.sha256((built.root / "data/raw/births.csv").read_bytes()).hexdigest()
    )
    mine = record["results"]["trial/inference/mine"]
    assert (
        mine["settings"]["options"] == {"column": "age"}
        and "src/lab.py" in mine["code"]
        and "pandas" in record["libraries"]
    )


def test_a_bundle_withholds_rows_unless_shared_and_rebuilds_elsewhere(built, projects, tmp_path):
    built.run("snakemake")
    for name in ("a", "b"):
        assert "Withheld" in built.run("restudy", "bundle", "--output", f"../{name}.zip")
    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "b.zip").read_bytes()
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path / "elsewhere")
    copy = projects(tmp_path / "elsewhere/replication")
    files = copy.contents("")
    assert not [name for name in files if name.endswith(("births.csv", ".parquet", "heaviest.csv"))]
    listed = dict(reversed(line.split("  ")) for line in files.pop("SHA256SUMS").decode().splitlines())
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert all(
        text in files["README.md"].decode()
        for text in ["data/raw/births.csv", "tbl-mine-means", "lab.run", "Peak memory"]
    )

    shutil.copy(built.root / "data/raw/births.csv", copy.root / "data/raw")
    assert "byte for byte" in copy.run("restudy", "verify")
    copy.run("snakemake", "inference")
    assert "match 'bundled'" in copy.run("restudy", "verify", "bundled")

    built.study(data={"path": "data/raw/births.csv", "share": True}, inference=ENTRY)
    built.run("snakemake")
    built.run("restudy", "bundle", "--output", "../open.zip")
    assert {"replication/data/raw/births.csv", "replication/results/trial/inference/mine/heaviest.csv"} <= set(
        zipfile.ZipFile(tmp_path / "open.zip").namelist()
    )


def test_a_file_that_nothing_declared_shareable_stays_out(project, tmp_path):
    project.write("src/lab.py", LAB.replace("    means =", "    open('data/raw/key.csv').close()\n    means ="))
    project.write("data/raw/key.csv", "name\nprivate\n")
    project.study(data={"path": "data/raw/births.csv", "share": True}, inference=ENTRY)
    project.run("snakemake")
    project.write("results/trial/inference/mine/export.csv", "name\nprivate\n")
    project.run("restudy", "bundle", "--output", "../a.zip")
    names = {name.rpartition("/")[2] for name in zipfile.ZipFile(tmp_path / "a.zip").namelist()}
    assert names & {"births.csv", "means.csv", "key.csv", "heaviest.csv", "export.csv"} == {"births.csv", "means.csv"}
