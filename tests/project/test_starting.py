"""Starting a project and a study, up to the tutorial run from an installed wheel."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from restudy import StudyError
from restudy.project import template
from restudy.project.add import add
from restudy.project.init import init
from restudy.project.methods import methods
from restudy.study.plan import Plan
from restudy.study.settings import read_config

ROOT = Path(__file__).parents[2]


def test_init_leaves_out_the_handbook_and_overwrites_nothing(tmp_path):
    init(tmp_path / "new")
    top = {path.name for path in (tmp_path / "new").iterdir()}
    assert {"Snakefile", "workflow", "src", "data", "reports", "config", "tests", "environment.yml", "README.md"} <= top
    assert (
        not list((tmp_path / "new").rglob("*handbook*"))
        and "handbook" not in (tmp_path / "new/environment.yml").read_text()
    )
    (tmp_path / "old").mkdir()
    (tmp_path / "old/README.md").write_text("mine")
    with pytest.raises(StudyError, match="README"):
        init(tmp_path / "old")
    assert [path.read_text() for path in (tmp_path / "old").iterdir()] == ["mine"]


def test_the_wheel_holds_what_init_copies():
    included = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"][
        "force-include"
    ]
    assert included == {name: f"restudy/_template/{name}" for name in template.FILES}


@pytest.mark.parametrize(
    "config",
    ["studies: []  # keep\n", "studies:  # keep\n  - trial\n", "# keep\nstudies: [trial,]", "studies:  # keep\n"],
)
def test_add_marks_unclear_columns_and_keeps_the_config(project, monkeypatch, config):
    monkeypatch.chdir(project.root)
    project.study()
    project.write("config/config.yaml", f"seed: 1\n{config}")
    file = project.write(
        "../My Visits.csv",
        "patient_id,seen,arm,no: y\n"
        + "".join(f"{row // 2},0{row % 9 + 1}/02/2024,{row % 3},{row}.5\n" for row in range(30)),
    )
    add(file, "no: y", None)
    draft = (project.root / "config/studies/my_visits.yaml").read_text()
    assert draft.count("UNCLEAR") == 3 and all(
        words in draft for words in ["group: patient_id", "date_format", "type: category"]
    )
    assert "# keep" in (project.root / "config/config.yaml").read_text()
    assert "my_visits/model/compare" in Plan(read_config()).jobs and (project.root / "reports/my_visits.qmd").exists()
    with pytest.raises(StudyError, match="exists already"):
        add(file, None, None)


def test_methods_searches_and_describes(capsys):
    methods(["predicted"])
    assert "compare" in capsys.readouterr().out
    methods(["histogram"])
    assert "eda:\n  histogram:\n    method: histogram\n    column: ..." in capsys.readouterr().out
    with pytest.raises(StudyError, match="Did you mean 'regression'"):
        methods(["regresion"])


def installed(source, folder):
    """A fresh virtual environment with restudy from `source`. It borrows this one's libraries, so no network is needed."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (next(folder.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([folder / "bin/python", "-m", "pip", "install", *options, source], check=True, env=environment)
    (folder / "bin/snakemake").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m snakemake "$@"\n')
    (folder / "bin/snakemake").chmod(0o755)
    return environment | {
        "PATH": os.pathsep.join([str(folder / "bin"), str(Path(sys.prefix, "bin")), os.environ["PATH"]])
    }


def test_the_tutorial_from_a_wheel(tmp_path):
    """Each shell block is run and each block with a file name is saved, in the tutorial's order."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}"], cwd=ROOT, check=True
    )
    environment = installed(next(tmp_path.glob("*.whl")), tmp_path / "venv")
    (tmp_path / "restudy/docs").mkdir(parents=True)
    shutil.copy(ROOT / "docs/births.xlsx", tmp_path / "restudy/docs")
    script = ["set -e"]
    for language, name, code in re.findall(
        r'(?ms)^```(\w+)(?: title="(.*?)")?\n(.*?)^```', (ROOT / "docs/tutorial.md").read_text()
    ):
        script.append(f"cat > {name} <<'END'\n{code}END" if name else code.replace("./run ", "") * (language == "sh"))
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)], cwd=tmp_path / "restudy", env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    study = tmp_path / "births-study"
    assert (study / "results/births/report/report.pdf").read_bytes().startswith(b"%PDF") and len(
        list(study.glob("bundles/*.zip"))
    ) == 1
    tests = subprocess.run(
        ["python", "-m", "pytest", "--numprocesses=0"], cwd=study, env=environment, capture_output=True, text=True
    )
    assert "1 passed" in tests.stdout


def test_init_from_a_git_address_gives_the_same_project(tmp_path):
    init(tmp_path / "origin")
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Start"],
    ):
        subprocess.run(["git", *command], cwd=tmp_path / "origin", check=True, capture_output=True)
    environment = installed(f"git+{(tmp_path / 'origin').as_uri()}", tmp_path / "venv")
    subprocess.run(["restudy", "init", "again/origin"], cwd=tmp_path, env=environment, check=True)
    assert subprocess.run(["diff", "-r", "--exclude=.git", "origin", "again/origin"], cwd=tmp_path).returncode == 0
