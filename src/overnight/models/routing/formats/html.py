"""The routes for people: a fragment for the web page, and a whole page that stands alone."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from overnight.models.routing.formats.svg import colour, draw
from overnight.models.routing.measures import UNLIMITED, Measures
from overnight.models.routing.problem import Problem, Solution
from overnight.models.routing.rules import assumptions, violations
from overnight.models.routing.schedule import Trip, drive
from overnight.models.words import counted

_MAX_VIOLATIONS_SHOWN = 50
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin: 0; }
figure { margin: 1rem 0; }
figure svg { border: 1px solid #8884; border-radius: 8px; box-sizing: border-box; }
figure svg:has(g:hover) g:not(:hover) { opacity: 0.2; }
figcaption { font-size: 0.85rem; opacity: 0.75; }
.table-scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 0.45rem 0.6rem; border-bottom: 1px solid #8884; }
th, td { text-align: left; vertical-align: top; white-space: nowrap; }
td:last-child { white-space: normal; min-width: 16rem; width: 100%; }
small { opacity: 0.7; }
tr { break-inside: avoid; }
"""


def view(problem: Problem, solution: Solution | None) -> str:
    measures = Measures(problem)
    trips = drive(measures, solution) if solution else []
    stops = counted(len(problem.stops), "stop")
    if solution is None:
        summary = f"<p>{stops} and {counted(len(problem.depots), 'depot')}. No routes yet.</p>"
    else:
        distance = measures.show_distance(sum(trip.distance for trip in trips))
        broken = violations(problem, solution)
        verdict = (
            "<strong>These routes break hard rules:</strong>" if broken else "No rule is broken."
        )
        summary = (
            f"<p>{stops} on {counted(len(trips), 'route')}. "
            f"Total distance: <strong>{distance}</strong>. {verdict}</p>{_listed(broken)}"
        )
    legend = ["Squares are depots.", *["A dashed leg is the way back."] * bool(trips)]
    caption = escape(" ".join([*legend, *assumptions(problem)]))
    return (
        f'<div class="routes">{summary}'
        f"<figure>{draw(measures, trips, solved=solution is not None)}"
        f"<figcaption>{caption}</figcaption></figure>{_table(measures, trips)}</div>"
    )


def write_html(problem: Problem, solution: Solution) -> str:
    title = escape(f"Routes: {problem.name}" if problem.name else "Routes")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{title}</h1>{view(problem, solution)}</body></html>\n"
    )


def _listed(broken: list[str]) -> str:
    shown = broken[:_MAX_VIOLATIONS_SHOWN]
    if len(broken) > len(shown):
        shown.append(f"and {len(broken) - len(shown):,} more, which `overnight score --all` lists")
    return f"<ul>{_each('li', map(escape, shown))}</ul>" if shown else ""


def _table(measures: Measures, trips: list[Trip]) -> str:
    if not trips:
        return ""
    rows = [_cells(measures, trip) for trip in trips]
    body = _each("tr", (_each("td", row.values()) for row in rows))
    head = "".join(f'<th scope="col">{name}</th>' for name in rows[0])
    return (
        f'<div class="table-scroll"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def _cells(measures: Measures, trip: Trip) -> dict[str, str]:
    problem, time = measures.problem, measures.show_time
    places, timed, capacity = problem.places, problem.is_timed, measures.capacity[trip.kind]
    swatch = f'<circle cx="6" cy="6" r="6" fill="{colour(trip)}"/>'
    cells = {
        "Route": f'<svg width="12" height="12" aria-hidden="true">{swatch}</svg> {trip.number}'
    }
    if len(problem.fleet) > 1:
        cells["From"] = escape(problem.fleet[trip.kind].label)
    cells["Distance"] = measures.show_distance(trip.distance)
    if any(measures.demand):
        limit = "" if capacity == UNLIMITED else f" of {measures.show_load(capacity)}"
        cells["Load"] = measures.show_load(trip.load) + limit
    if timed:
        cells["Leaves"], cells["Returns"] = time(trip.leaves), time(trip.visits[-1].arrives)
    cells["Stops"] = " → ".join(
        escape(places[visit.place].name)
        + (f"&nbsp;<small>({time(visit.starts)})</small>" if timed else "")
        + ("&nbsp;<strong>late</strong>" if visit.late else "")
        for visit in trip.stops
    )
    return cells


def _each(tag: str, contents: Iterable[str]) -> str:
    return "".join(f"<{tag}>{content}</{tag}>" for content in contents)
