"""Each rule counted straight from its definition, with no terms, to hold the terms to."""

from collections import Counter
from itertools import combinations, groupby, pairwise, permutations
from math import comb

from overnight.models.timetable.rules import shares
from overnight.models.timetable.rules.availability import Availability
from overnight.models.timetable.rules.people import midday
from overnight.models.timetable.scoring.week import Week

ORACLES = {}


def faults(school, timetable, rule):
    return sum(ORACLES[rule.name](Week(school, timetable), school, rule))


def oracle(name):
    return lambda function: ORACLES.setdefault(name, function)


def over(value, limit):
    return max(0, value - limit)


def busy(week, lessons):
    return Counter(slot for lesson in week.placed(lessons) for slot in week.spans[lesson])


def clashes(week, sets):
    return (comb(n, 2) for lessons in sets for n in busy(week, lessons).values())


def following(week, sets):
    for a, b in (two for lessons in sets for two in permutations(week.placed(lessons), 2)):
        yield week.spans[b][0] in week.school.followers[week.spans[a][-1]]


def by_subject(school):
    for lessons in school.part_lessons:
        for subject in {school.lessons[x].subject for x in lessons}:
            yield [x for x in lessons if school.lessons[x].subject == subject]


def moved(week, school):
    for lesson in week.spans:
        was, now = school.given[lesson], week.timetable[lesson]
        if was.start not in (None, now.start) or was.room not in (None, now.room):
            yield school.lessons[lesson]


ORACLES |= {
    "Room conflict": lambda w, s, r: clashes(w, w.by_room(w.rooms).values()),
    "Teacher conflict": lambda w, s, r: clashes(w, s.teacher_lessons),
    "Student group conflict": lambda w, s, r: clashes(w, s.part_lessons),
    "Not overlapping": lambda w, s, r: clashes(w, r.lesson_sets),
    "Teacher time efficiency": lambda w, s, r: following(w, s.teacher_lessons),
    "Student group subject variety": lambda w, s, r: following(w, by_subject(s)),
    "Pinned lessons": lambda w, s, r: (lesson.pinned for lesson in moved(w, s)),
    "Moved lessons": lambda w, s, r: (1 for _ in moved(w, s)),
    "Unbroken lessons": lambda w, s, r: (
        not s.fits(s.lessons[x].periods, span[0]) for x, span in w.spans.items()
    ),
    "Unavailable times": lambda w, s, r: closed(w, s, r, r.timeslots),
    "Allowed times": lambda w, s, r: closed(w, s, r, set(range(len(s.timeslots))) - r.timeslots),
    "Allowed starts": lambda w, s, r: (w.spans[x][0] not in r.timeslots for x in under(w, s, r)),
    "Allowed rooms": lambda w, s, r: (
        w.rooms.get(x) not in r.rooms and s.lessons[x].needs_room != "no"
        for x in w.placed(r.lessons)
    ),
    "One room per course": lambda w, s, r: (over(len(w.by_room(x)), 1) for x in r.lesson_sets),
}


def under(week, school, rule):
    parts = set(school.parts_of(rule.groups))
    for index in week.spans:
        lesson = school.lessons[index]
        if (
            index in rule.lessons
            or {*lesson.teachers} & {*rule.teachers}
            or parts & {*lesson.parts}
        ):
            yield index


def closed(week, school, rule, slots):
    lessons = [*under(week, school, rule), *(x for x, r in week.rooms.items() if r in rule.rooms)]
    return (slot in slots for lesson in lessons for slot in week.spans[lesson])


@oracle("Room capacity")
def _(week, school, rule):
    for lesson, room in week.rooms.items():
        if (seats := school.rooms[room].capacity) is not None:
            yield over(school.lessons[lesson].students, seats)


@oracle("Teacher room stability")
def _(week, school, rule):
    for lessons in school.teacher_lessons:
        rooms = [week.rooms[x] for x in lessons if x in week.rooms]
        yield from (one != other for one, other in combinations(rooms, 2))


@oracle("Home rooms")
def _(week, school, rule):
    for index in week.spans:
        lesson = school.lessons[index]
        special = [r for r in school.rules if r.name == "Allowed rooms" and index in r.lessons]
        is_theirs = any(lesson.teachers == (teacher,) for teacher in rule.teachers)
        is_theirs |= any(lesson.groups == (group,) for group in rule.groups)
        if is_theirs and lesson.needs_room != "no" and not any(r.hard for r in special):
            yield all(week.rooms.get(index) not in r.rooms for r in (rule, *special))


def for_pairs(name, count, pairs=lambda lessons: combinations(lessons, 2)):
    @oracle(name)
    def _(week, school, rule):
        for a, b in (two for lessons in rule.lesson_sets for two in pairs(lessons)):
            if a in week.spans and b in week.spans:
                yield count(week, rule, a, b)


def leads_into(week, a, b):
    return week.day(a) == week.day(b) and week.spans[a].stop == week.spans[b][0]


def joins(week, a, b):
    return leads_into(week, a, b) and not week.school.timeslots[week.spans[a][-1]].break_after


for_pairs("Min days between", lambda w, r, a, b: over(r.limit, abs(w.day(a) - w.day(b))))
for_pairs("Same start", lambda w, r, a, b: w.spans[a][0] != w.spans[b][0])
for_pairs("Same day", lambda w, r, a, b: w.day(a) != w.day(b))
for_pairs("Consecutive", lambda w, r, a, b: not leads_into(w, a, b), pairwise)
for_pairs("Adjacent", lambda w, r, a, b: not (leads_into(w, a, b) or leads_into(w, b, a)), pairwise)
for_pairs(
    "Adjacent if same day",
    lambda w, r, a, b: w.day(a) == w.day(b) and not (joins(w, a, b) or joins(w, b, a)),
)


@oracle("Min days taught")
def _(week, school, rule):
    return (over(rule.limit, len({*map(week.day, week.placed(x))})) for x in rule.lesson_sets)


@oracle("Max lessons per day")
def _(week, school, rule):
    for lessons in rule.lesson_sets:
        yield from (
            over(n, rule.limit) for n in Counter(map(week.day, week.placed(lessons))).values()
        )


def off_shares(bounds, slots):
    for bound in bounds:
        periods = len(set(slots).intersection(*bound.pieces))
        yield over(periods, bound.most) + over(bound.least, periods)


@oracle("Even weeks")
def _(week, school, rule):
    for lessons in rule.lesson_sets:
        yield from off_shares(shares.even_weeks(school, lessons), busy(week, lessons))


class Person:
    def __init__(self, week, lessons, away):
        self.school, self.lessons, self.away = week.school, lessons, away
        self.busy = sorted(busy(week, lessons))
        slots = self.school.timeslots
        self.by_day = {day: list(its) for day, its in groupby(self.busy, lambda s: slots[s].day)}
        self.days = list(self.by_day.values())
        self.weeks = [
            [self.by_day[day] for day in days if day in self.by_day]
            for days in self.school.weeks.values()
        ]

    def free(self, first, stop):
        return sum(s not in self.busy and s not in self.away for s in range(first, stop))

    def gaps(self, day):
        return self.free(day[0], day[-1])

    def runs(self):
        run = 0
        for slot in self.busy:
            run += 1
            if self.school.timeslots[slot].break_after or slot + 1 not in self.busy:
                yield run
                run = 0


def for_people(name, counts):
    @oracle(name)
    def _(week, school, rule):
        away = Availability.of(school)
        people = [(school.teacher_lessons[t], away.teachers[t]) for t in rule.teachers]
        people += [(school.part_lessons[g], away.parts[g]) for g in school.parts_of(rule.groups)]
        return (n for person in people for n in counts(Person(week, *person), rule))


def late(person, rule):
    slots = person.school.timeslots
    waits = [person.free(day[0] - slots[day[0]].period, day[0]) for day in person.days]
    yield sum(waits) - min(rule.limit, sum(map(bool, waits)))


def unfed(person, rule):
    times = midday(person.school) if rule.timeslots is None else rule.timeslots
    for day in person.school.day_slots:
        slots = times.intersection(day)
        yield over(min(rule.limit, len(slots)), len(slots.difference(person.busy)))


for_people("Max gaps per day", lambda p, r: (over(p.gaps(day), r.limit) for day in p.days))
for_people("Max gaps per week", lambda p, r: (over(sum(map(p.gaps, w)), r.limit) for w in p.weeks))
for_people("Min periods per day", lambda p, r: (over(r.limit, len(day)) for day in p.days))
for_people("Max periods per day", lambda p, r: (over(len(day), r.limit) for day in p.days))
for_people("Max periods in a row", lambda p, r: (over(run, r.limit) for run in p.runs()))
for_people("Max days per week", lambda p, r: (over(len(week), r.limit) for week in p.weeks))
for_people("Min days per week", lambda p, r: (over(r.limit, len(week)) for week in p.weeks))
for_people(
    "Even days", lambda p, r: off_shares(shares.even_days(p.school, p.lessons, p.away), p.busy)
)
for_people("Min free periods", unfed)
for_people("Start early", late)
for_people(
    "Isolated lessons",
    lambda p, r: (s - 1 not in day and s + 1 not in day for day in p.days for s in day),
)
