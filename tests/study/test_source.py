"""The fingerprints of code and libraries."""

import importlib.metadata
from pathlib import Path

import numpy as np
import pytest

from restudy.study.jobs import Study
from restudy.study.libraries import versions
from restudy.study.source import Source


@pytest.mark.parametrize("seed", range(10))
def test_the_closure_is_what_a_random_import_graph_reaches(tmp_path, seed):
    rng = np.random.default_rng(seed)
    edges = rng.random((8, 8)) < 0.2
    styles = [
        "import lab.m{0}",
        "from lab import m{0}",
        "from . import m{0}",
        "from .m{0} import x",
        "def f():\n    import lab.m{0} as y",
    ]
    (tmp_path / "lab").mkdir()
    for module, row in enumerate(edges):
        (tmp_path / f"lab/m{module}.py").write_text(
            "\n".join(rng.choice(styles).format(other) for other in np.flatnonzero(row))
        )
    reached = np.flatnonzero(np.linalg.matrix_power(edges | np.eye(8, dtype=bool), 8)[0])
    assert list(Source(tmp_path).closure(["lab.m0"])[0]) == [str(tmp_path / f"lab/m{module}.py") for module in reached]


def test_only_a_change_of_meaning_changes_the_hash(tmp_path):
    def hashed(text):
        (tmp_path / "m.py").write_text(text)
        return Source(tmp_path).closure(["m"])

    plain = hashed("import os, pandas\ndef f(x): return x+1")
    assert plain[1] == {"pandas"}
    assert hashed('"""Doc."""\nimport os, pandas\n\ndef f(x):\n    "Doc."\n    return (x + 1)  # why') == plain
    assert hashed("import os, pandas\ndef f(x): return x+1.0") != plain


def test_versions_agree_with_importlib_and_include_what_is_required():
    found = versions(["sklearn", "yaml"])
    assert {"scikit-learn", "numpy", "scipy", "pyyaml"} <= found.keys() and "pandas" not in found
    assert all(importlib.metadata.version(name) == version for name, version in found.items() if name != "python")


def test_an_estimator_named_in_an_option_counts_as_imported(in_repository):
    inner = {"estimator": "sklearn.pipeline.Pipeline", "parameters": {"steps": [["a", {"estimator": "lab.trees.Oak"}]]}}
    settings = {"data": "t.csv", "outcome": "y", "model": {"compare": {"candidates": ["forest", "boost.Model", inner]}}}
    job = Study("trial", Path("trial.yaml"), settings, 1, Source()).analyses["compare"]
    assert job.modules[1:] == ["boost", "sklearn.pipeline", "lab.trees"]
