from hypothesis import given
from hypothesis import strategies as st

from overnight.core.scheduling import Job, Turn, choose

NIGHT = Job("night", 1, turn=Turn.DEADLINE, deadline=28_800.0, has_best=True)


def waiting(id, seq=2, **terms):
    return Job(id, seq, **{"waited": 1.0} | terms)


def parked_for(head, running=NIGHT):
    return choose([head], [running], 0).park


def test_jobs_start_by_priority_then_deadline_then_age():
    heads = [
        Job("old", 1),
        Job("new", 9),
        Job("spare time", 0, turn=Turn.PARKED, deadline=5.0),
        Job("morning", 2, turn=Turn.DEADLINE, deadline=900.0),
        Job("soon", 3, turn=Turn.DEADLINE, deadline=10.0),
        Job("part", 8, turn=Turn.CHILD),
        Job("important", 7, priority=1),
    ]
    order = ["important", "soon", "morning", "part", "old", "new", "spare time"]
    assert choose(heads, [], 9).start == order
    assert choose(heads, [], 2).start == order[:2]


def test_an_earlier_deadline_or_a_higher_priority_parks_a_job_with_a_deadline():
    assert parked_for(waiting("soon", turn=Turn.DEADLINE, deadline=10.0)) == {"night": "soon"}
    assert parked_for(waiting("important", priority=1)) == {"night": "important"}


def test_work_that_is_no_more_urgent_parks_nothing():
    assert not parked_for(waiting("plain"))
    assert not parked_for(waiting("same night", turn=Turn.DEADLINE, deadline=28_799.9))
    assert not parked_for(waiting("minor", priority=-1, turn=Turn.DEADLINE, deadline=10.0))
    assert not parked_for(waiting("had its share", priority=1, turn=Turn.PARKED, deadline=10.0))


def test_spare_time_gives_way_to_any_job_that_has_had_none():
    assert parked_for(waiting("plain"), NIGHT._replace(turn=Turn.PARKED))


def test_idle_slots_get_a_moment_to_take_the_job_first():
    assert not parked_for(waiting("important", priority=1, waited=0.1))


def test_the_least_urgent_job_gives_way():
    week = NIGHT._replace(id="week", deadline=600_000.0)
    assert choose([waiting("x", priority=1)], [NIGHT, week], 0).park == {"week": "x"}


jobs = st.lists(
    st.builds(
        Job,
        id=st.uuids().map(str),
        seq=st.integers(0, 99),
        priority=st.integers(-1, 1),
        turn=st.integers(-2, 2),
        deadline=st.none() | st.floats(1, 100),
        waited=st.floats(0, 2),
        has_best=st.booleans(),
    ),
    max_size=6,
)


@given(jobs, jobs, st.integers(0, 3))
def test_only_a_job_with_a_deadline_and_a_best_is_parked_and_each_for_another(heads, running, free):
    start, park = choose(heads, running, free)
    by_id = {job.id: job for job in heads + running}
    assert len(start) == min(free, len(heads))
    assert len({*start, *park.values()}) == len(start) + len(park)
    for parked, urgent in park.items():
        assert by_id[parked].has_best
        assert by_id[parked].deadline
        assert by_id[urgent].order < by_id[parked].order
