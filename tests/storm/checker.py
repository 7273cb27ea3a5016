"""Judges a storm by its history alone: a ledger's events and results, and a broker's messages.

Each check yields what is wrong, in words. `crashes` says how often the storm crashed each job.
"""

import json
from collections import Counter, defaultdict
from itertools import pairwise

from tests.storm.models import POINTS_PER_STEP

# The manual's promises, written out again so that a mistake in the product's own cannot hide.
CRASHES_UNTIL_DEAD, LAPSES_UNTIL_DEAD = 3, 10
MOVES = {
    "queued": {"running"},
    "running": {"queued", "waiting", "done", "failed", "dead"},
    "waiting": {"queued", "failed"},
}


def check_ledger(stories, accepted, crashes):
    """`accepted` names the jobs that were submitted."""
    yield from _check_each_is_there_once(stories, accepted)
    dead = {story.name for story in stories if story.events[-1].state == "dead"}
    parts = Counter(story.name for story in stories if story.is_part)
    for story in stories:
        wrong = [*_check_moves(story), *_check_bests(story), *_check_deaths(story, crashes)]
        if not wrong:
            wrong += _check_ending(story.problem, story.events[-1].state, story.result, dead)
            wrong += _check_author(story)
            if any(parts[part["name"]] != 1 for part in story.problem.get("parts", ())):
                wrong.append("was not split exactly once")
        yield from (f"{story.name} {each}" for each in wrong)


def check_mirror(stories, accepted, crashes):
    """The ledger of a client with a broker alone, which knows only what replies have told it."""
    yield from _check_each_is_there_once(stories, accepted)
    for story in stories:
        ending = story.problem, story.events[-1].state, story.result, _may_be_dead(crashes)
        wrong = [*_check_moves(story)] or _check_ending(*ending)
        yield from (f"{story.name} {each}" for each in wrong)


def check_replies(requests, replies, crashes, stories=None):
    """With a ledger's `stories`, a reply may be repeated to the letter. Without, there is one."""
    by_request = defaultdict(list)
    for reply in replies:
        by_request[reply.correlation_id].append(reply)
    yield from (f"{name} was answered, but never asked" for name in by_request.keys() - requests)
    recorded = {story.name: (story.events[-1].state, story.result) for story in stories or ()}
    for name, request in requests.items():
        if not (own := by_request[name]):
            yield f"{name} got no reply"
            continue
        if len(own if stories is None else set(own)) > 1:
            yield f"{name} got {len(own)} replies"
        reply = json.loads(own[0].body)
        ending = reply["state"], reply["solution"]
        if stories is None:
            problem = json.loads(request.body)["problem"]
            wrong = _check_ending(problem, *ending, _may_be_dead(crashes))
            yield from (f"{name} {each}" for each in wrong)
        elif ending != recorded.get(name):
            yield f"{name} got a reply that differs from the ledger's record"


def check_dead_letters(letters, expected, tolerated, *, exactly_once):
    """`expected` messages are there intact, and nothing else but requests of `tolerated` jobs."""
    found = Counter((letter.message.id, letter.message.body) for letter in letters)
    for message in expected:
        count = found.pop((message.id, message.body), 0)
        if count == 0 or (exactly_once and count > 1):
            yield f"{message.id} is in the dead-letter queue {count} times"
    for _, body in found:
        if not any(f'"{name}"'.encode() in body for name in tolerated):
            yield f"a message was dead-lettered without cause: {body[:200]}"


def _check_each_is_there_once(stories, accepted):
    jobs = Counter(story.name for story in stories if not story.is_part)
    yield from (f"{name} was lost" for name in accepted if not jobs[name])
    yield from (f"{name} became {count} jobs" for name, count in jobs.items() if count > 1)


def _check_moves(story):
    states = [event.state for event in story.events]
    for before, after in pairwise(states):
        if after not in MOVES.get(before, ()):
            yield f"went from {before} to {after}"
    if states[-1] in MOVES:
        yield f"is stuck: it is still {states[-1]}"


def _check_bests(story):
    scores = [int(event.score or -1) for event in story.events]
    if scores != sorted(scores) or story.saved_ranks != sorted(story.saved_ranks):
        yield "had a best that got worse"


def _check_deaths(story, crashes):
    """A job dies if, and only if, it has crashed or lapsed often enough with no better best."""
    since_better = Counter()
    for before, event in pairwise(story.events):
        if event.score != before.score or event.state == "waiting":
            since_better.clear()
        since_better[event.reason] += 1
        lapses = since_better["lapsed"] - since_better["recovered"]
        earned = since_better["crashed"] >= CRASHES_UNTIL_DEAD or lapses >= LAPSES_UNTIL_DEAD
        if earned != (event.state == "dead"):
            yield f"was {event.state} after {since_better['crashed']} crashes and {lapses} lapses"
    crashed = sum(event.reason == "crashed" for event in story.events)
    if story.problem.get("fate") != "crash" and crashed > crashes[story.name]:
        yield f"crashed {crashed} times, though its slot was struck {crashes[story.name]} times"


def _check_author(story):
    """The result comes from the last attempt, which began from the best that was saved by then."""
    if story.result and "parts" not in story.problem:
        claim = [event for event in story.events if event.reason == "claimed"][-1]
        attempt, start = story.result["attempt"], story.result["start"]
        # An attempt that resumes at the goal adds a point for its number, so it is still the best.
        if attempt != claim.attempt:
            yield f"ended in attempt {claim.attempt} with the result of attempt {attempt}"
        elif start != int(claim.score or 0) // POINTS_PER_STEP:
            yield f"resumed from step {start}, though its best was {claim.score}"


def _check_ending(problem, state, result, may_be_dead):
    parts = problem.get("parts", [problem])
    fates = {part.get("fate") for part in parts}
    death = "failed" if "parts" in problem else "dead"
    allowed = {death if "crash" in fates else "failed" if "raise" in fates else "done"}
    if any(each["name"] in may_be_dead for each in (problem, *parts)):
        allowed |= {death, "dead"}
    if state not in allowed:
        yield f"ended {state}, not {' or '.join(sorted(allowed))}"
    elif state == "done" and (result is None or _goal(result) != _goal(problem)):
        yield f"has the wrong result: {result}"


def _goal(document):
    """What a problem and its solution have in common."""
    return document["name"], document.get("steps"), [_goal(p) for p in document.get("parts", ())]


def _may_be_dead(crashes):
    return {name for name, count in crashes.items() if count >= CRASHES_UNTIL_DEAD}
