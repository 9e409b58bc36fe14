"""Turn the `candidates` of an entry into candidates, or say what is wrong with them."""

import importlib
from typing import Any, NoReturn, get_args

from sklearn.base import BaseEstimator, is_classifier, is_regressor

from restudy.algorithms.prediction.candidates import CANDIDATES, Candidate, Problem
from restudy.algorithms.prediction.encoding import Style
from restudy.algorithms.prediction.estimators import Estimator
from restudy.algorithms.prediction.spaces import Choices, Range, Search, Tuning
from restudy.errors import StudyError, unknown

Entrant = str | dict[str, Any]
_KEYS = ("estimator", "name", "parameters", "search", "tuning", "trials", "patience", "encoding", "most_rows")
_MOST_SETTINGS = 1000


def entrants(given: list[Entrant] | None, problem: Problem) -> list[Candidate]:
    """The built-in families from the simplest on, and then the estimators in the order given."""
    given = given or list(CANDIDATES)
    named = [entry for entry in given if isinstance(entry, str) and "." not in entry]
    for name in named:
        if name not in CANDIDATES:
            _refuse(f"{unknown('candidate', name, CANDIDATES)} An estimator is named by its dotted path.")
    found: list[Candidate] = [
        family(problem) for name, family in CANDIDATES.items() if name in ("baseline", "linear", *named)
    ]
    for entry in given:
        if entry not in named:
            new = estimator(entry, problem)
            if new.name in (*CANDIDATES, *(other.name for other in found)):
                _refuse(f"The name '{new.name}' is taken. Give each estimator a `name` of its own.")
            found.append(new)
    return found


def estimator(entry: Entrant, problem: Problem) -> Estimator:
    entry = {"estimator": entry} if isinstance(entry, str) else entry
    _require_among(list(entry), _KEYS, "key of a candidate called")
    _require_among([entry.get("encoding", "scaled")], get_args(Style), "encoding")
    template = _built(entry.get("estimator"), entry.get("parameters", {}))
    name = str(entry.get("name", type(template).__name__))
    if not (hasattr(template, "fit") and hasattr(template, "predict")):
        _refuse(f"{name} has no `fit` and `predict`, so it cannot be a candidate.")
    if isinstance(template, BaseEstimator) and not (is_classifier if problem.classes else is_regressor)(template):
        _refuse(f"{name} is not a {'classifier' if problem.classes else 'regressor'}, which this outcome needs.")
    search = _search(entry, name)
    _require_among(list(search.space), tuple(template.get_params()), f"parameter of {name} called")
    return Estimator(
        problem, name, template, search, entry.get("encoding", "scaled"), _count(entry, "most_rows", 100_000)
    )


def _built(path: Any, parameters: Any) -> Any:
    if not isinstance(path, str) or not all(map(str.isidentifier, path.split("."))) or "." not in path:
        _refuse("A candidate needs `estimator`, a dotted path such as sklearn.svm.SVC.")
    module_name, _, name = path.rpartition(".")
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        _refuse(f"'{path}' cannot be imported: {error}.")
    if not hasattr(module, name):
        _refuse(unknown(f"class in {module_name} called", name, [each for each in dir(module) if each[0].isupper()]))
    kind = getattr(module, name)
    if not (isinstance(kind, type) and hasattr(kind, "get_params")):
        _refuse(f"'{path}' is not a class with scikit-learn's interface.")
    if not isinstance(parameters, dict):
        _refuse(f"The `parameters` of {name} must be a mapping of names to values.")
    try:
        return kind(**{key: _value(value) for key, value in parameters.items()})
    except TypeError as error:
        _refuse(f"{error}.")


def _value(value: Any) -> Any:
    """A parameter's value, in which a mapping with the key `estimator` stands for that estimator."""
    if isinstance(value, dict) and "estimator" in value:
        _require_among(list(value), ("estimator", "parameters"), "key of an inner estimator called")
        return _built(value["estimator"], value.get("parameters", {}))
    if isinstance(value, list):
        items = [_value(item) for item in value]
        named_step = len(items) > 1 and isinstance(items[0], str) and hasattr(items[1], "get_params")
        return tuple(items) if named_step else items
    return value


def _search(entry: dict[str, Any], name: str) -> Search:
    space, tuning = entry.get("search", {}), entry.get("tuning", "grid")
    _require_among([tuning], get_args(Tuning), "tuning")
    if not isinstance(space, dict) or (tuning != "grid" and not space):
        _refuse(f"The `search` of {name} must map each parameter to its values or its range.")
    if tuning in ("grid", "adaptive") and entry.keys() & {"trials", "patience"}:
        _refuse(f"`trials` and `patience` are for random and bayesian tuning, and {name} has {tuning}.")
    patience = _count(entry, "patience", 1) if "patience" in entry else None
    search = Search(
        {key: _axis(key, values) for key, values in space.items()}, tuning, _count(entry, "trials", 20), patience
    )
    if search.size > _MOST_SETTINGS:
        _refuse(f"{name} has {search.size:,} settings to try, and the limit is {_MOST_SETTINGS:,}. Use tuning: random.")
    return search


def _axis(name: str, values: Any) -> Range | Choices:
    if isinstance(values, list) and values:
        return Choices([_value(value) for value in values])
    if isinstance(values, dict):
        _require_among(list(values), ("low", "high", "log", "steps"), "key of a range called")
        low, high, log = values.get("low", ""), values.get("high", ""), bool(values.get("log"))
        if {type(low), type(high)} <= {int, float} and low < high and (low > 0 or not log):
            return Range(low, high, log, _count(values, "steps", 5))
    raise StudyError(
        f"Give '{name}' a list of values, or a range such as {{low: 0.01, high: 10, log: true}}. "
        "Its ends are numbers in rising order, and positive under `log`.",
        ("candidates",),
    )


def _count(entry: dict[str, Any], key: str, default: int) -> int:
    count = entry.get(key, default)
    if type(count) is not int or count < 1:
        _refuse(f"`{key}` must be a whole number from 1 up, not {count!r}.")
    return count


def _require_among(given: list[Any], known: tuple[str, ...], kind: str) -> None:
    for name in given:
        if name not in known:
            _refuse(unknown(kind, name, known))


def _refuse(message: str) -> NoReturn:
    raise StudyError(message, ("candidates",))
