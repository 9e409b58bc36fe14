"""Exactly what changed runs again, and nothing stale is left."""

import os
import re
import shutil

import pytest

ANALYSES = {
    "plain": 'return Result(values={"draw": rng.random(), "k": k})',
    "scaled": 'from lab import helper\n    return Result(values={"factor": helper.FACTOR})',
    "looked_up": 'import fakelib\n    return Result(values={"note": open("data/raw/note.txt").read()})',
}
FUNCTION = "from restudy import Result\n\ndef run({data}rng, k: int = 0) -> Result:\n    {body}\n"


@pytest.fixture
def lab(project):
    project.write("src/lab/__init__.py", "")
    project.write("src/lab/units.py", "FACTOR = 1\n")
    project.write("src/lab/helper.py", "from .units import FACTOR\n")
    project.write("data/raw/note.txt", "one")
    project.write("../site/fakelib.py", "")
    project.write("../site/fakelib-1.dist-info/METADATA", "Name: fakelib\nVersion: 1\n")
    for name, body in ANALYSES.items():
        project.write(f"src/lab/{name}.py", FUNCTION.format(data="data, " * (name == "plain"), body=body))
    project.entries = {name: {"method": f"lab.{name}.run"} for name in ANALYSES}
    project.study(inference=project.entries)
    project.env = {"PYTHONPATH": str(project.root.parent / "site")}

    def ran(*arguments):
        output = project.run("snakemake", "inference", *arguments, env=project.env)
        return dict(re.findall(r"trial/(?:inference/)?(\S+) runs because (.*)", output))

    project.ran = ran
    assert set(ran()) == {"acquire", "clean", *ANALYSES}
    return project


def keeping_its_timestamp(path, old, new):
    before = path.stat()
    path.write_text(path.read_text().replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_each_change_reruns_its_own_analyses_and_says_why(lab):
    shutil.rmtree(lab.root / ".snakemake")
    keeping_its_timestamp(lab.root / "src/lab/units.py", "1", "2")
    keeping_its_timestamp(lab.root / "data/raw/note.txt", "one", "two")
    assert lab.ran() == {"scaled": "src/lab/units.py changed", "looked_up": "data/raw/note.txt changed"}
    assert (lab.values("inference/scaled"), lab.values("inference/looked_up")) == ({"factor": 2}, {"note": "two"})

    lab.entries["plain"]["k"] = 5
    lab.study(inference=lab.entries)
    lab.edit("../site/fakelib-1.dist-info/METADATA", "Version: 1", "Version: 2")
    assert lab.ran() == {"plain": "the options changed", "looked_up": "the version of fakelib changed"}

    keeping_its_timestamp(lab.root / "data/raw/births.csv", "2523", "2524")
    assert lab.ran() == {
        "acquire": "data/raw/births.csv changed",
        "clean": "data/raw/births.csv changed",
        "plain": "it uses trial/clean",
    }


def test_comments_titles_timestamps_and_dry_runs_rerun_nothing(lab):
    before = lab.contents()
    assert set(lab.ran("--dry-run", "--config", "seed=2")) == set(ANALYSES)
    lab.write("src/lab/units.py", '"""Units."""\n\nFACTOR = 1  # for now\n')
    lab.study(title="Better", inference=lab.entries)
    for path in sorted(lab.root.rglob("*"), key=lambda path: "inference" not in str(path)):
        os.utime(path)
    shutil.rmtree(lab.root / ".snakemake")
    assert lab.ran() == {} and lab.contents() == before


def test_a_stage_can_be_forced_and_an_edited_result_is_made_again(lab):
    before = lab.contents()
    assert set(lab.ran("--force")) == set(ANALYSES)
    lab.result("inference/scaled/checks.json").write_text("[1]")
    assert lab.ran() == {"scaled": "results/trial/inference/scaled/checks.json was edited or deleted"}
    assert lab.contents() == before


def test_removed_and_failed_analyses_leave_nothing(lab):
    lab.write("results/trial/my-notes.txt", "mine")
    del lab.entries["looked_up"]
    lab.study(inference=lab.entries)
    assert lab.ran() == {} and not lab.result("inference/looked_up").exists() and lab.result("my-notes.txt").exists()
    lab.write("src/lab/units.py", "FACTOR = 1 / 0\n")
    assert "src/lab/units.py, line 1 raised ZeroDivisionError" in lab.fails("snakemake", "inference", env=lab.env)
    assert not lab.result("inference/scaled/values.json").exists()


def test_a_misspelt_column_gets_one_message_however_many_jobs_meet_it(project):
    project.study(outcome="bwtt", eda=None, inference=None)
    output = project.fails("snakemake", "eda", "inference", "--keep-going")
    assert (
        output.count("config/studies/trial.yaml, line 3 (outcome): There is no column 'bwtt'. Did you mean 'bwt'?") == 1
    )
    assert "CalledProcessError" not in output
