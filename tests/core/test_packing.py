"""What a child process sends is read as the declared type, or refused."""

import math
import pickle
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overnight.catalog import Location
from overnight.core.errors import JobError
from overnight.core.job import Child
from overnight.core.outcomes import Delegated, Failed, HandedBack, Solved
from overnight.core.packing import Malformed, Packer
from overnight.core.run import Best, StoppedBy
from overnight.core.score import Grade
from overnight.versions import Sources
from overnight.worker import protocol

REPORTS = [
    protocol.Started(-0.1, math.inf, True),
    Best(b"\0\xff{}", Grade("1", (0, -0.5, 2**70)), 0.25),
    Best(b"", None),
    protocol.Stop(StoppedBy.TARGET),
    protocol.Ended(Solved(StoppedBy.TIME)),
    protocol.Ended(HandedBack(), "why"),
    protocol.Ended(Failed(JobError("E", "caf\xe9 \udcff"))),
    protocol.Ended(Delegated([Child("a", "m", b"1"), Child("b", "m", b"22")], 2.5)),
    protocol.NotLoaded("no", Sources({"a.py": b"x", "b.py": b""}, {"a.py": [1, 2], "c": None})),
]


@pytest.mark.parametrize("report", REPORTS, ids=lambda report: type(report).__name__)
def test_a_report_arrives_as_it_was_sent(report):
    unread = bytearray(protocol.encode_report(report) * 2)
    assert repr(protocol.take_report(unread)) == repr(report)
    assert protocol.take_report(unread) == report
    assert protocol.take_report(unread) is None


def test_a_pickle_is_refused_and_not_run(tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(Malformed):
        Packer(Location).unpack(pickle.dumps(Writes()))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("sent_as", "value"),
    [
        (tuple[str, str], ("a", "m")),
        (tuple[int, str, bytes], (1, "m", b"")),
        (tuple[str, str, int], ("a", "m", 5)),
        (tuple[str, str, int], ("a", "m", -5)),
        (str, "abc"),
    ],
)
def test_a_value_of_another_type_is_refused(sent_as, value):
    with pytest.raises(Malformed):
        Packer(Child).unpack(Packer(sent_as).pack(value))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(REPORTS), st.integers(8, 120), st.sampled_from(b'019-[]{}",.en\xff'))
def test_a_damaged_report_is_refused_or_is_still_a_report(report, place, byte):
    data = bytearray(protocol.encode_report(report))
    data[min(place, len(data) - 1)] = byte
    with suppress(Malformed):
        assert isinstance(protocol.take_report(data), protocol.Report)
