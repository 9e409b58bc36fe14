"""Every study of this project names keys, methods and options that exist. This needs no data."""

from pathlib import Path

import pytest

from restudy.study.plan import Plan
from restudy.study.settings import read_config

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def in_project(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_each_study_in_the_config_ends_in_a_report():
    config = read_config()
    reported = {job.id.split("/")[0] for job in Plan(config).jobs.values() if job.target.stem == "report"}
    assert reported == set(config["studies"])
