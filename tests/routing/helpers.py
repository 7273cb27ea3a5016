import itertools

import overnight
from overnight.models.routing import Problem, Route, Solution, routing
from overnight.models.routing.measures import Measures
from tests.support.basics import ROOT

EXAMPLES = ROOT / "examples" / "routes"


def read(name, text, **params):
    """A file as the platform takes it in: read, written as JSON, loaded and configured."""
    source = overnight.Source(name, text.encode() if isinstance(text, str) else text, params)
    if source.format == "json":
        return routing.load_problem(source.data, params)
    problem = routing.options["readers"][source.format](source)
    return routing.load_problem(routing.problems.dump(problem), params)


def read_file(path, **params):
    return read(path.name, path.read_bytes(), **params)


def solve(problem, ticks=300, model=routing, **options):
    """The clock moves when it is read, so the search does the same on any machine."""
    return overnight.run_inline(
        model, problem, time=ticks, clock=itertools.count().__next__, **options
    )


def score(problem, solution):
    return routing.judge(problem, solution)[1].text


def write(problem, solution, format):
    return routing.options["writers"][format](problem, solution)


def planned(problem):
    """What the search sees of it."""
    own = {"__all__": {"details"}}
    return problem.model_dump(exclude={"notes": True, "units": True, "stops": own, "depots": own})


def translated(problem, optional=False):
    from overnight.models.routing.translation import Translation, matrices

    measures = Measures(problem)
    stops = list(measures.stop_at.values())
    return measures, Translation(measures, matrices(measures), stops, optional=optional)


def remarks(problem, solution):
    return " ".join(routing.options["remarks"](problem, solution))


def read_solution(problem, name, text):
    data = text.encode() if isinstance(text, str) else text
    return routing.options["read_solution"](problem, overnight.Source(name, data))


def on_a_line(*stops, depot=None, vehicles=None, **fields):
    """Stops A, B, C... around a depot D at the origin."""
    return Problem(
        depots=[{"name": "D", "x": 0, "y": 0, **(depot or {})}],
        stops=[{"name": "ABCEFG"[at], "y": 0, **stop} for at, stop in enumerate(stops)],
        vehicles=[{"depot": "D", **(vehicles or {})}],
        **fields,
    )


def routes(*names):
    return Solution(routes=[Route(depot="D", stops=list(stops)) for stops in names])


def hours(stop):
    windows = stop.windows or [(stop.opens, stop.closes)]
    return [tuple(time and time / 60 for time in window) for window in windows]
