"""After an interruption, plain `snakemake` finishes the work."""

import os
import signal
import subprocess
import time

import pytest

WAITING = """
import os, time
from restudy import Result

def run(rng) -> Result:
    open("../started", "w").close()
    while os.path.exists("../hold"):
        time.sleep(0.05)
    if os.path.exists("../full"):
        with open("/dev/full", "w") as disk:
            disk.write("x")
    return Result(values={"draw": rng.random()})
"""


@pytest.fixture
def waiting(project):
    project.write("src/lab.py", WAITING)
    project.study(data=None, inference={"slow": {"method": "lab.run"}})
    return project


def start(project):
    hold = project.write("../hold", "")
    run = subprocess.Popen(
        project.command("snakemake", "inference"),
        cwd=project.root,
        start_new_session=True,
        stderr=subprocess.PIPE,
        text=True,
    )
    while not hold.with_name("started").exists():
        assert run.poll() is None
        time.sleep(0.05)
    return run, hold


def expected_draw():
    import numpy as np

    from restudy.study.jobs import derive_seed

    return {"draw": np.random.default_rng(derive_seed(1, "trial", "slow")).random()}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_second_run_is_refused_and_a_stopped_one_is_finished(waiting, stop):
    run, hold = start(waiting)
    try:
        assert "Another run is still working" in waiting.fails("snakemake", "inference")
    finally:
        os.killpg(run.pid, stop)
        hold.unlink()
        run.communicate()
    waiting.run("snakemake", "inference")
    assert waiting.values("inference/slow") == expected_draw()


def test_code_that_is_edited_during_its_job_gives_no_result(waiting):
    run, hold = start(waiting)
    waiting.edit("src/lab.py", "rng.random()", "0")
    hold.unlink()
    assert "src/lab.py changed while the run was under way" in run.communicate()[1]
    assert not waiting.result("inference/slow/values.json").exists()


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs Linux's /dev/full")
def test_a_full_disk_is_named_and_the_next_run_finishes(waiting):
    full = waiting.write("../full", "")
    assert "The disk is full" in waiting.fails("snakemake", "inference")
    full.unlink()
    waiting.run("snakemake", "inference")
    assert waiting.values("inference/slow") == expected_draw()


def test_raw_data_cannot_be_written_to(waiting):
    before = waiting.contents("data/raw")
    waiting.edit("src/lab.py", "../started", "data/raw/births.csv")
    assert "data/raw is never written to" in waiting.fails("snakemake", "inference")
    assert waiting.contents("data/raw") == before
