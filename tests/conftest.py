"""Fixtures for all tests: the example tables, and scratch copies of the project."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
# As in a job: one thread each, since tests run side by side, and the project's figure style.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}
os.environ["MATPLOTLIBRC"] = str(ROOT / "reports/_style/matplotlibrc")

import numpy as np  # noqa: E402
import pytest  # noqa: E402
import yaml  # noqa: E402

from restudy.intake.raw import Account  # noqa: E402
from restudy.intake.read import read_table  # noqa: E402


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def example():
    """Read a file of data/examples as the clean stage would: example("birthwt.csv", race={"type": "category"})"""

    def read(name, **columns):
        account = Account(name)
        table = read_table(ROOT / "data/examples" / name, {}, columns, [], account)
        account.stop_at_problems()
        return table

    return read


@pytest.fixture
def in_repository(monkeypatch):
    monkeypatch.chdir(ROOT)


class Project:
    """A project in a scratch folder, driven through its commands."""

    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root):
        project = cls(root)
        for name in ("src/restudy", "workflow", "profiles", "reports/_style"):
            shutil.copytree(ROOT / name, project.root / name)
        for name in ("Snakefile", "reports/_default.qmd", "environment.yml", "run", ".gitignore", "data/raw/README.md"):
            (project.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, project.root / name)
        project.write("config/config.yaml", "seed: 1\nstudies: [trial]\n")
        project.write("data/raw/births.csv", (ROOT / "data/examples/birthwt.csv").read_text())
        return project

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def study(self, **settings):
        """The study `trial`, of the birth weights and with no analysis unless told otherwise."""
        defaults = {"data": "data/raw/births.csv", "eda": {}, "model": {}, "inference": {}}
        settings = {key: value for key, value in (defaults | settings).items() if value is not None}
        self.write("config/studies/trial.yaml", yaml.safe_dump(settings, sort_keys=False))

    def command(self, program, *arguments):
        return [sys.executable, "-m", {"restudy": "restudy.cli"}.get(program, program), *arguments]

    def attempt(self, *command, env=None):
        environment = os.environ | {"PYTHONPATH": str(self.root / "src")} | (env or {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(self.command(*command), cwd=self.root, env=environment, timeout=600, **pipes)

    def run(self, *command, env=None):
        done = self.attempt(*command, env=env)
        assert done.returncode == 0, done.stdout[-3000:]
        return done.stdout

    def fails(self, *command, env=None):
        done = self.attempt(*command, env=env)
        assert done.returncode != 0, done.stdout[-3000:]
        assert "Traceback" not in done.stdout
        return done.stdout

    def result(self, name):
        return self.root / "results/trial" / name

    def values(self, analysis):
        return json.loads(self.result(f"{analysis}/values.json").read_text())

    def contents(self, folder="results/trial"):
        files = (path for path in (self.root / folder).rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "project")


@pytest.fixture(scope="session")
def projects():
    """The class itself, for tests that need several projects or share one."""
    return Project
