"""Each of the checker's assertions can fail."""

import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from overnight.brokers.contract import DeadLetter, Message
from tests.storm.checker import check_dead_letters, check_ledger, check_replies
from tests.storm.history import Story

PROBLEM = {"name": "job", "steps": 2}
RESULT = PROBLEM | {"attempt": 1, "start": 0}
CRASH = "running claimed, queued crashed"
REQUEST = Message("in", json.dumps({"problem": PROBLEM}).encode(), "job")
REPLY = Message("out", json.dumps({"state": "done", "solution": RESULT}).encode(), "1", "", "job")


def story(moves, **result):
    """`moves` are a state, a reason and perhaps a score each."""
    events, attempt = [], 0
    for move in f"queued submitted, {moves}".split(", "):
        state, reason, score = [*move.split(), None][:3]
        attempt += reason == "claimed"
        events.append(SimpleNamespace(state=state, reason=reason, score=score, attempt=attempt))
    return Story(PROBLEM, False, events, [], RESULT | result if state == "done" else None)


SOUND = story("running claimed, done solved 2001")


@pytest.mark.parametrize(
    ("stories", "crashes", "complaint"),
    [
        ([SOUND], 0, ""),
        ([story(f"{CRASH}, {CRASH}, running claimed, dead crashed")], 3, ""),
        ([], 0, "was lost"),
        ([SOUND, SOUND], 0, "became 2 jobs"),
        ([story("running claimed")], 0, "is stuck"),
        ([story("running claimed, done solved, failed raised")], 0, "went from done to failed"),
        ([story("running claimed, failed raised")], 0, "ended failed, not done"),
        ([story("running claimed, done solved", steps=1)], 0, "wrong result"),
        ([story("running claimed, done solved", name="another")], 0, "wrong result"),
        ([replace(SOUND, saved_ranks=[(2,), (1,)])], 0, "got worse"),
        ([story("running claimed 2001, done solved 1001")], 0, "got worse"),
        ([story("running claimed 1001, done solved 2001")], 0, "resumed from step 0"),
        ([story(f"{CRASH}, running claimed, dead crashed")], 3, "was dead after 2 crashes"),
        ([story(f"{CRASH}, {CRASH}, running claimed, dead crashed 1")], 3, "dead after 1 crashes"),
        ([story(f"{CRASH}, {CRASH}, running claimed, dead crashed")], 2, "was struck 2 times"),
    ],
)
def test_a_ledger(stories, crashes, complaint):
    wrong = list(check_ledger(stories, ["job"], Counter(job=crashes)))
    assert [complaint in each for each in wrong] == [True] * bool(complaint)


@pytest.mark.parametrize(
    ("replies", "stories", "complaint"),
    [
        ([REPLY], None, ""),
        ([REPLY, REPLY], [SOUND], ""),
        ([], None, "got no reply"),
        ([REPLY, REPLY], None, "got 2 replies"),
        ([REPLY, replace(REPLY, id="2")], [SOUND], "got 2 replies"),
        ([REPLY], [story("running claimed, failed raised")], "differs from the ledger"),
        ([replace(REPLY, body=b'{"state": "dead", "solution": null}')], None, "ended dead"),
    ],
)
def test_replies(replies, stories, complaint):
    wrong = list(check_replies({"job": REQUEST}, replies, Counter(), stories))
    assert [complaint in each for each in wrong] == [True] * bool(complaint)


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([REQUEST], ""),
        ([], "0 times"),
        ([REQUEST, REQUEST], "2 times"),
        ([REQUEST, REPLY], "without cause"),
    ],
)
def test_dead_letters(messages, complaint):
    letters = [DeadLetter(message, "") for message in messages]
    wrong = list(check_dead_letters(letters, [REQUEST], [], exactly_once=True))
    assert [complaint in each for each in wrong] == [True] * bool(complaint)
