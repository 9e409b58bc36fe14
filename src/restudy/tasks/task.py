"""What a task's `run` function is given."""

import importlib
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Task:
    """`needs` are the products of earlier jobs, and `product` is the file or folder to make.

    Files opened through Python are noticed; `uses` declares one that is read in any other way.
    """

    settings: dict[str, Any]
    seed: int | None
    needs: list[Path]
    product: Path
    uses: Callable[[Path], None]


def import_function(dotted: str) -> Callable[..., Any]:
    module, _, name = dotted.rpartition(".")
    return getattr(importlib.import_module(module), name)


def seed_global_generators(seed: int) -> None:
    """Make code repeatable that draws from the global generators instead of its `rng`."""
    import numpy as np

    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
