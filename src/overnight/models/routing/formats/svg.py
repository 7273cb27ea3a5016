"""The routes as SVG. Presentation attributes only, so that a page may forbid inline styles."""

from __future__ import annotations

import math
from html import escape

from overnight.models.routing.measures import Measures
from overnight.models.routing.problem import Problem
from overnight.models.routing.schedule import Trip

# Mid-tones, which show on white and on near-black alike. Red is kept for broken rules.
_COLOURS = ["#2f7de1", "#e07b00", "#1a9e6c", "#a35fe0", "#0e9bb5", "#d9569f", "#8a9a1b"]
_COLOURS += ["#a9713f", "#6c78e8", "#c29b00", "#5f8f9c", "#4fae3b"]
_RED = "#e5383b"
_WIDTH, _MAX_HEIGHT, _MARGIN = 900, 640, 36
_MAX_LABELLED_STOPS = 30
# With more routes than this, their legs to and from the depot would hide the rest.
_MAX_ROUTES_WITH_BOLD_ENDS = 12


def colour(trip: Trip) -> str:
    return _COLOURS[(trip.number - 1) % len(_COLOURS)]


def draw(measures: Measures, trips: list[Trip], *, solved: bool) -> str:
    problem, places = measures.problem, measures.problem.places
    if any(place.x is None or place.y is None for place in places):
        return "<p>The problem has distances but no coordinates, so there is no map.</p>"
    points, height = _project(problem)
    radius = round(max(1.4, min(5.0, 45 / math.sqrt(len(points)))), 1)

    def path(visited: list[int]) -> str:
        return "M" + "L".join("{:.1f} {:.1f}".format(*points[at]) for at in visited)

    def dot(at: int, note: str = "", is_broken: bool = False) -> str:
        x, y = points[at]
        ring = f' stroke="{_RED}" stroke-width="3"' if is_broken else ""
        title = f"<title>{escape(places[at].name + note)}</title>"
        return (
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius + 2 * is_broken}"{ring}>{title}</circle>'
        )

    shapes = []
    faint = ' stroke-opacity="0.25"' if len(trips) > _MAX_ROUTES_WITH_BOLD_ENDS else ""
    for trip in trips:
        home, stops = measures.home[trip.kind], [visit.place for visit in trip.stops]
        line = f'fill="none" stroke="{colour(trip)}" stroke-width="{max(1, radius / 2.4):.1f}"'
        shapes += [
            f'<g fill="{colour(trip)}"><title>Route {trip.number}</title>',
            f'<path d="{path([home, *stops] if not faint else stops)}" {line}/>',
            f'<path d="{path([home, stops[0]])}" {line}{faint}/>' if faint else "",
            f'<path d="{path([stops[-1], home])}" {line}{faint} stroke-dasharray="5 5"/>',
        ]
        for visit in trip.stops:
            note = f", route {trip.number}"
            note += f", {measures.show_time(visit.starts)}" if problem.is_timed else ""
            shapes.append(dot(visit.place, note + ", late" * bool(visit.late), visit.late > 0))
        shapes.append("</g>")
    served = {visit.place for trip in trips for visit in trip.stops}
    shapes += [
        dot(at, ", on no route" * solved, solved)
        for at in measures.stop_at.values()
        if at not in served
    ]
    for at, (place, (x, y)) in enumerate(zip(places, points, strict=True)):
        is_depot, name = at < measures.first_stop, escape(place.name)
        if is_depot:
            box = f'x="{x - 7:.1f}" y="{y - 7:.1f}" width="14" height="14" rx="2"'
            shapes.append(f"<rect {box}><title>Depot: {name}</title></rect>")
        if len(problem.stops) <= _MAX_LABELLED_STOPS or (is_depot and not name.isdigit()):
            anchor = "start" if x < 100 else "end" if x > _WIDTH - 100 else "middle"
            weight = ' font-weight="bold"' if is_depot else ""
            where = f'x="{x:.1f}" y="{y - 12:.1f}" text-anchor="{anchor}"'
            shapes.append(f"<text {where}{weight}>{escape(place.name[:30])}</text>")
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" width="100%" role="img" fill="currentColor" '
        f'font-size="12" stroke-linejoin="round" '
        f'aria-label="Map of {len(problem.stops)} stops on {len(trips)} routes">'
        f"{''.join(shapes)}</svg>"
    )


def _project(problem: Problem) -> tuple[list[tuple[float, float]], int]:
    """Each place on the canvas, north up and to scale, and the canvas's height."""
    xs, ys = [p.x or 0.0 for p in problem.places], [p.y or 0.0 for p in problem.places]
    if problem.coordinates == "degrees":
        # Measured from the first depot, so that the 180th meridian is no edge.
        narrowing = math.cos(math.radians((min(ys) + max(ys)) / 2))
        xs = [((x - xs[0] + 180) % 360 - 180) * narrowing for x in xs]
    across, down = max(xs) - min(xs), max(ys) - min(ys)
    shrink = max(across / (_WIDTH - 2 * _MARGIN), down / (_MAX_HEIGHT - 2 * _MARGIN)) or 1
    middle, top = min(xs) + across / 2, max(ys)
    points = [
        (_WIDTH / 2 + (x - middle) / shrink, _MARGIN + (top - y) / shrink)
        for x, y in zip(xs, ys, strict=True)
    ]
    return points, round(down / shrink) + 2 * _MARGIN
