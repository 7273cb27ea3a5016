from hypothesis import given
from hypothesis import strategies as st

from overnight.core import scheduling
from overnight.core.scheduling import Cluster, Job, Reservation, Turn
from overnight.core.sizes import Room, Size

NIGHT = Job("night", 1, turn=Turn.DEADLINE, deadline=28_800.0, can_be_parked=True)


def choose(heads, running, free, **facts):
    whole = Room(free + sum(job.size.cores for job in running))
    return scheduling.choose(heads, running, Room(free), whole, Cluster(**facts))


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
    assert list(choose(heads, [], 9).start) == order
    assert list(choose(heads, [], 2).start) == order[:2]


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


def nights(count, **terms):
    return [NIGHT._replace(id=f"night {n}", seq=n, **terms) for n in range(count)]


def test_as_many_give_way_as_a_large_job_needs_and_none_if_that_is_not_enough():
    large = waiting("large", priority=1, size=Size(3))
    assert list(choose([large], nights(4), 1).park) == ["night 3", "night 2"]
    assert not choose([large], [NIGHT, Job("fixed", 0, size=Size(3))], 0).park


def test_the_job_that_holds_the_licence_gives_way_and_no_other():
    licensed = Size(needs={"gurobi": 1})
    running = [NIGHT._replace(id="holder", seq=0, size=licensed), NIGHT]
    facts = {"licences": {"gurobi": 1}, "held": {("", "gurobi"): 1}}
    urgent = waiting("urgent", priority=1, size=licensed)
    assert choose([urgent], running, 0, **facts).park == {"holder": "urgent"}


def test_a_night_gives_another_project_half_and_no_priority_takes_more():
    heads = [waiting(f"b {n}", n, priority=9, project="b") for n in range(8)]
    assert len(choose(heads, nights(8, project="a"), 0, cores={"a": 8}).park) == 4
    plain = [job._replace(priority=0) for job in heads]
    assert len(choose(plain, nights(8, project="a"), 0, cores={"a": 8}).park) == 4
    assert not choose(heads, nights(4, project="a"), 0, cores={"a": 4, "b": 4}).park


def test_cores_that_other_workers_are_freeing_count_as_moved():
    moving = [Job(str(n), n, project="b", reservation=Reservation(False, 0, 0)) for n in range(5)]
    head, night = waiting("b", project="b"), NIGHT._replace(project="a")
    assert choose([head], [night], 0, cores={"a": 10}, reserved=moving[:4]).park
    assert not choose([head], [night], 0, cores={"a": 10}, reserved=moving).park


jobs = st.lists(
    st.builds(
        lambda **terms: Job(**terms),
        id=st.uuids().map(str),
        seq=st.integers(0, 99),
        priority=st.integers(-1, 1),
        turn=st.integers(-2, 2),
        deadline=st.none() | st.floats(1, 100),
        waited=st.floats(0, 2),
        can_be_parked=st.booleans(),
    ),
    max_size=6,
)


@given(jobs, jobs, st.integers(0, 3))
def test_only_a_job_that_can_be_parked_is_and_each_for_another(heads, running, free):
    start, _, park = choose(heads, running, free)
    by_id = {job.id: job for job in heads + running}
    assert len(start) == min(free, len(heads))
    assert len({*start, *park.values()}) == len(start) + len(park)
    for parked, urgent in park.items():
        assert by_id[parked].can_be_parked
        assert by_id[urgent].order < by_id[parked].order


def test_a_job_that_shuts_a_project_out_keeps_its_room_for_a_turn():
    def is_parked(due_in=28_800, theirs=float("inf"), **terms):
        night = NIGHT._replace(project="a", size=Size(4), due_in=due_in, **terms)
        head = waiting("b", project="b", due_in=theirs)
        return bool(choose([head], [night], 0, cores={"a": 4}).park)

    assert [is_parked(ran=ran) for ran in (9, 10)] == [False, True]
    assert [is_parked(ran=ran, is_resumed=True) for ran in (299, 300)] == [False, True]
    assert [is_parked(ran=ran, is_resumed=True, waited=900) for ran in (899, 900)] == [False, True]
    assert is_parked(ran=10, is_resumed=True, theirs=60)
    assert is_parked(ran=10, due_in=30)
    assert not is_parked(ran=10, due_in=30, theirs=60)
