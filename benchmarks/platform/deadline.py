"""Twenty timetables of mixed sizes with `--by 60s` on two slots, with and without a killed worker.

python -m benchmarks.platform.deadline
"""

import threading

from benchmarks.platform.harness import running_workers, scratch_client
from overnight.models.timetable import timetable
from overnight.models.timetable.generate import six_rule_school

SECONDS = 60
SIZES = [50, 100, 200, 400, 1000] * 4


def trial(schools, *, kill):
    with scratch_client() as (client, _), running_workers(client, "timetable", 2) as processes:
        # Both slots load the kernel before the clock starts, as on any worker that has done a job.
        client.submit(timetable, schools[-2:], time="1s").wait()
        batch = client.submit(timetable, schools, by=SECONDS)
        if kill:
            threading.Timer(SECONDS / 2, processes[0].kill).start()
        batch.wait()
        jobs = [job.record for job in batch]
    ended = max(job.ended_at for job in jobs) - batch.record.created_at
    used = sum(job.spent for job in jobs) / (SECONDS * (1.5 if kill else 2))
    print(
        f"{'one worker killed halfway' if kill else 'undisturbed'}: ended after {ended:.1f} s, "
        f"{used:.0%} of slot time used, {sum(bool(job.feasible) for job in jobs)} feasible, "
        f"{sum(job.late for job in jobs)} late"
    )


if __name__ == "__main__":
    schools = [six_rule_school(size, seed) for seed, size in enumerate(SIZES)]
    trial(schools, kill=False)
    trial(schools, kill=True)
