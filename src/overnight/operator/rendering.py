"""`operator render`: a file of Solvers in, their resources out."""

from __future__ import annotations

import re
from typing import Any

import yaml

from overnight.core.errors import BadInput, UsageError
from overnight.operator.kinds import SOLVER, Resource
from overnight.operator.resources import build
from overnight.operator.spec import Solver

# What the API server accepts in one request.
LARGEST_BYTES = 3 * 2**20
MOST_VALUES = 100_000


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# Kubernetes reads more as flags and numbers than PyYAML does, such as n and 1e3. These get quotes.
_Dumper.add_implicit_resolver("!ambiguous", re.compile(r"[yYnN]$|[-+.]*[0-9]"), None)


def render(text: bytes) -> str:
    """Documents of other kinds, such as the Solver's secrets, are passed over."""
    solvers = [
        document
        for document in _documents(text)
        if isinstance(document, dict) and document.get("kind") == SOLVER.name
    ]
    if not solvers:
        raise BadInput(f"it holds no document with 'kind: {SOLVER.name}'")
    resources = [resource for solver in solvers for resource in _resources(solver)]
    return yaml.dump_all(resources, Dumper=_Dumper, sort_keys=False, width=100)


def _documents(text: bytes) -> list[Any]:
    if len(text) > LARGEST_BYTES:
        raise BadInput("it is larger than the 3 MB that Kubernetes accepts")
    try:
        documents = list(yaml.safe_load_all(text))
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadInput(f"this is not YAML: {error.problem}", place=place) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"this is not YAML: {str(error).splitlines()[0]}") from None
    # Aliases let a small file stand for a huge or endless document.
    values: list[Any] = [documents]
    for value in values:
        values += (
            value.values() if isinstance(value, dict) else value if type(value) is list else ()
        )
        if len(values) > MOST_VALUES:
            raise BadInput(f"it has more than {MOST_VALUES:,} values")
    return documents


def _resources(document: Resource) -> list[Resource]:
    if document.get("apiVersion") != SOLVER.api_version:
        raise BadInput(f"should be {SOLVER.api_version}", place="apiVersion")
    try:
        return build(Solver.read(document))
    except BadInput:
        raise
    except UsageError as error:
        raise BadInput(str(error), place="spec.models") from None
