"""The policy over time, on a cluster in memory."""

import math
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from overnight.core.scheduling import Cluster, Job, Reservation, Turn, choose
from overnight.core.sizes import ANY_CORES, Room, Size
from tests.support.simulated_cluster import Machine, SimulatedCluster, Work

LONGEST = 10
GUROBI = Size(needs={"gurobi": 1})
seeds = st.integers(0, 10**6)
rooms = st.lists(st.builds(Room, st.integers(1, 8), st.integers(8, 32)), min_size=1, max_size=4)
sizes = st.builds(
    Size,
    st.integers(ANY_CORES, 8),
    st.sampled_from([0, 0, 4, 16, 32]),
    st.dictionaries(st.sampled_from(["gurobi", "cplex", "free"]), st.integers(1, 3), max_size=2),
)
quick = settings(max_examples=25, deadline=None, derandomize=True)


def stream(rng, count, size=None, **terms):
    """Jobs of up to `LONGEST` seconds. Some have a limit, and of those some use all of it."""
    for _ in range(count):
        takes = rng.uniform(1, LONGEST)
        limit = rng.choice([takes, LONGEST, math.inf])
        yield Work(size or Size(), takes, limit, **terms)


@settings(quick, max_examples=100)
@given(rooms, st.lists(sizes, min_size=1, max_size=5), seeds)
def test_nothing_is_ever_over_capacity_and_all_that_can_run_does(rooms, sizes, seed):
    rng, licences = random.Random(seed), {"gurobi": 2, "cplex": 3}
    work = [
        each
        for _ in range(12)
        for each in stream(
            rng,
            3,
            rng.choice(sizes),
            project=rng.choice("abc"),
            model=rng.choice("mn"),
            priority=rng.randint(0, 1),
            arrives=rng.uniform(0, 30),
        )
    ]
    machines = [Machine(room, rng.choice([{"m"}, {"n"}, {"m", "n"}])) for room in rooms]

    def check():
        held = Counter()
        for machine in machines:
            assert sum(each.given.cores for each in machine.running) <= machine.whole.cores
            assert sum(each.size.memory for each in machine.running) <= machine.whole.memory
            for each in machine.running:
                assert each.given.cores == each.size.cores or each.size.cores == ANY_CORES
                held.update(each.size.needs)
        assert all(held[name] <= total for name, total in licences.items())

    SimulatedCluster(machines, work, licences).run(after_each=check)
    for each in work:
        has_room = any(each.model in m.models and m.whole.holds(each.size) for m in machines)
        assert (each.began is not None) == (has_room and each.size.needs.get("gurobi", 0) <= 2)


@quick
@given(st.integers(1, 4), st.integers(1, 8), st.sampled_from([0, 32]), st.booleans(), seeds)
def test_a_stream_of_small_jobs_never_starves_a_large_one(count, cores, memory, is_apart, seed):
    rng, small = random.Random(seed), Size(1, 4)
    large = Work(Size(cores, memory), 5, arrives=0.5, project="b" if is_apart else "")
    work = [*stream(rng, 8 * count, small), large, *stream(rng, 60 * count, small, arrives=0.6)]
    cluster = SimulatedCluster([Machine(Room(8, 32)) for _ in range(count)], work)
    assert cluster.run(until=2 * LONGEST + 1).queued > 0
    assert large.began is not None


@quick
@given(seeds)
def test_jobs_that_need_one_licence_never_starve_one_that_needs_three_elsewhere(seed):
    rng = random.Random(seed)
    large = Work(Size(needs={"gurobi": 3}), 5, model="n", arrives=0.5)
    work = [*stream(rng, 3, GUROBI), large, *stream(rng, 40, GUROBI, arrives=0.6)]
    machines = [Machine(Room(8), {"m"}), Machine(Room(1), {"n"})]
    SimulatedCluster(machines, work, {"gurobi": 3}).run()
    assert large.began <= LONGEST


@settings(quick, max_examples=15)
@given(st.integers(2, 4), st.integers(1, 8), st.integers(1, 3), seeds)
def test_projects_get_equal_shares_however_long_their_jobs_are(projects, slots, count, seed):
    rng, names = random.Random(seed), "abcd"[:projects]
    work = [
        Work(Size(), rng.uniform(1, 2) * (1 + place), project=name, priority=-place)
        for place, name in enumerate(names)
        for _ in range(120 * slots * count // projects)
    ]
    cluster = SimulatedCluster([Machine(Room(slots)) for _ in range(count)], work).run(until=100)
    assert all(any(w.project == name and w.began is None for w in work) for name in names)
    # A core that does not divide equally goes round, a job at a time.
    assert max(cluster.done.values()) - min(cluster.done[name] for name in names) <= 100 + 8 * slots
    if slots * count == 1:
        assert max(cluster.done.values()) - min(cluster.done[name] for name in names) <= 16


def test_a_lone_project_gets_everything_and_a_second_gets_the_next_free_slot():
    for slots in (1, 4):
        late = Work(Size(), 1, project="b", priority=-5, arrives=52.5)
        work = [*(Work(Size(), 5, project="a") for _ in range(100)), late]
        cluster = SimulatedCluster([Machine(Room(slots))], work).run(until=52)
        assert cluster.cores["a"] == slots
        cluster.run()
        assert late.began == 55


def test_projects_share_cores_and_not_jobs():
    work = [Work(Size(4), 7, project="wide") for _ in range(99)]
    work += [Work(Size(), 3 + n % 5, project="narrow") for n in range(999)]
    done = SimulatedCluster([Machine(Room(8)) for _ in range(4)], work).run(until=100).done
    assert done["wide"] == pytest.approx(done["narrow"], rel=0.15)
    assert done.total() > 0.85 * 32 * 100


def test_projects_on_workers_of_their_own_take_turns_at_a_licence():
    work = [Work(GUROBI, 1, project=name, model=name) for name in "ab" for _ in range(10)]
    machines = [Machine(Room(1), {"a"}), Machine(Room(1), {"b"})]
    SimulatedCluster(machines, work, {"gurobi": 1}).run()
    assert "".join(each.project for each in sorted(work, key=lambda w: w.began)) == "ab" * 10


def test_a_job_that_waits_for_a_licence_holds_no_slot():
    work = [Work(GUROBI, 10), Work(GUROBI, 10), Work(Size(), 99)]
    SimulatedCluster([Machine(Room(2))], work, {"gurobi": 1}).run()
    assert [each.began for each in work] == [0, 10, 0]


def test_small_jobs_fill_a_gap_only_if_they_cannot_delay_the_large_one():
    first, large = Work(Size(2), 60, 60), Work(Size(4), 5, arrives=1)
    short, long, endless = (
        Work(Size(1, place), 20, limit, arrives=2) for place, limit in enumerate([58, 59, math.inf])
    )
    SimulatedCluster([Machine(Room(4))], [first, large, long, endless, short]).run()
    assert (short.began, large.began, long.began, endless.began) == (2, 60, 65, 65)


def test_a_long_job_may_have_what_the_large_one_will_not_need():
    long = [Work(Size(), 999, arrives=2) for _ in range(3)]
    work = [Work(Size(5), 60, 60), large := Work(Size(6), 5, arrives=1), *long]
    SimulatedCluster([Machine(Room(8))], work).run()
    assert (large.began, [each.began for each in long]) == (60, [2, 2, 65])


def test_a_wait_for_memory_does_not_idle_the_cores():
    work = [Work(Size(1, 20), 60), Work(Size(1, 20), 5), *(Work(Size(), 99) for _ in range(9))]
    assert SimulatedCluster([Machine(Room(8, 32))], work).run(until=1).cores[""] == 7


def test_one_worker_keeps_room_for_a_large_job_and_it_is_that_which_is_free_soonest():
    machines = [Machine(Room(2)) for _ in range(3)]
    work = [Work(Size(), takes, takes) for takes in (900, 1, 900, 1, 30, 2)]
    work += [
        large := Work(Size(2), 5, arrives=0.5),
        *(Work(Size(), 4, 4, arrives=0.6) for _ in range(99)),
    ]
    cluster = SimulatedCluster(machines, work).run(until=29)
    assert [len(each.reserved) for each in machines] == [0, 0, 1]
    cluster.run()
    assert large.began == 30


def test_later_parts_do_not_overtake_a_job_that_has_room_kept_but_urgent_work_does():
    large = Job("large", 1, size=Size(2), reservation=Reservation(True))

    def starts(**terms):
        return [*choose([large, Job("x", 9, **terms)], [Job("busy", 0)], Room(1), Room(2)).start]

    assert starts(turn=Turn.CHILD) == []
    assert starts(priority=1) == starts(turn=Turn.DEADLINE, deadline=5.0) == ["x"]


@pytest.mark.parametrize(
    ("jobs", "each", "cores"), [(1, 1, [8]), (3, 2, [3, 3, 2]), (9, 1, [1] * 8), (9, 4, [4, 4])]
)
def test_jobs_that_take_any_number_share_the_free_cores(jobs, each, cores):
    heads = [Job(str(n), n, size=Size(ANY_CORES)) for n in range(jobs)]
    assert [*choose(heads, [], Room(8), Room(8), Cluster(cores_each=each)).start.values()] == cores
