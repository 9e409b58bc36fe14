"""The same inputs give the same files, reports included."""

import os
import subprocess

import pytest

STUDY = {
    "outcome": "low",
    "predictors": ["age", "smoke", "lwt"],
    "eda": None,
    "model": {"compare": {"candidates": ["forest"], "folds": 2}},
    "inference": None,
    "formats": ["html", "pdf", "docx"],
}


def differing(first, second):
    first, second = first.contents(), second.contents()
    assert len(first) > 30
    return sorted(name for name in first | second if first.get(name) != second.get(name))


def test_in_another_folder_locale_zone_and_core_count(project, projects, tmp_path):
    other = projects.create(tmp_path / "Zoë's thesis (final)")
    for place, cores, env in [
        (project, "1", {"TZ": "UTC", "LC_ALL": "C", "PYTHONHASHSEED": "1"}),
        (other, "2", {"TZ": "Asia/Tokyo", "LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "2", "OMP_NUM_THREADS": "2"}),
    ]:
        place.study(**STUDY)
        assert "results/trial/report/report.docx" in place.run("snakemake", "--cores", cores, env=env)
    assert differing(project, other) == []


@pytest.mark.skipif("RESTUDY_TEST_SLURM" not in os.environ, reason="set RESTUDY_TEST_SLURM; see docs/cluster.md")
def test_on_a_real_slurm(project, projects, tmp_path):
    cluster = projects.create(tmp_path / "cluster")
    for place in (project, cluster):
        place.study(**STUDY)
    project.run("snakemake")
    options = [
        "--slurm-status-command",
        "squeue",
        "--slurm-no-account",
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "2",
    ]
    command = [
        "workflow/scripts/one-node-slurm",
        *cluster.command("snakemake", "--profile", "profiles/slurm", *options),
    ]
    done = subprocess.run(command, cwd=cluster.root, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stderr.count("has been submitted with SLURM jobid") >= 7
    assert differing(project, cluster) == []
