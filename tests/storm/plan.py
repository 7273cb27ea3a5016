"""What a storm holds: its jobs and its faults, all drawn from one seed."""

from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

MODEL_FILE = Path(__file__).with_name("models.py")
PLAIN, PARTITIONED = "models.walk", "hike"
# Of every hundred short jobs.
JOB_KINDS = {"crash": 1, "raise": 2, "parts": 5, "crashing part": 1, "raising part": 1, "plain": 90}


@dataclass(frozen=True)
class Wave:
    """Jobs, and the fault that meets them. The anchor, a long job, cannot end before the fault."""

    problems: list[dict]
    anchor: dict
    fault: str


def waves(jobs, faults, fault_kinds, dice):
    kinds = deal(JOB_KINDS, jobs - faults, dice)
    short = [_problem(f"job-{number}", kind, dice) for number, kind in enumerate(kinds)]
    planned = []
    for number, fault in enumerate(deal(fault_kinds, faults, dice)):
        name = f"anchor-{number}"
        anchor = {"name": name, "steps": dice.randrange(30, 80), "gate": f"{name}.go"}
        problems = short[number::faults]
        problems.insert(dice.randint(0, len(problems)), anchor)
        planned.append(Wave(problems, anchor, fault))
    return planned


def deal(shares, count, dice):
    """Kinds in random order, by their shares. None is left out if there is room for one of each."""
    rounds = range(max(shares.values()))
    deck = [kind for round in rounds for kind, share in shares.items() if round < share]
    hand = list(islice(cycle(deck), count))
    dice.shuffle(hand)
    return hand


def model_of(problem):
    return PARTITIONED if "parts" in problem else PLAIN


def _problem(name, kind, dice):
    if kind in ("crash", "raise"):
        return {"name": name, "fate": kind}
    if kind == "plain":
        return {"name": name, "steps": dice.randrange(1, 6)}
    parts = ["plain"] * dice.randrange(5)
    parts += {"crashing part": ["crash"], "raising part": ["raise"]}.get(kind, [])
    dice.shuffle(parts)
    return {"name": name, "parts": [_problem(f"{name}.{n}", p, dice) for n, p in enumerate(parts)]}
