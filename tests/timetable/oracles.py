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


def day_of(week, rule, lesson):
    return week.day(lesson) // getattr(rule, "days_as_one", 1)


def days_apart(week, rule, a, b):
    return abs(day_of(week, rule, a) - day_of(week, rule, b))


def leads_into(week, a, b):
    return week.day(a) == week.day(b) and week.spans[a].stop == week.spans[b][0]


def joins(week, a, b):
    return leads_into(week, a, b) and not week.school.timeslots[week.spans[a][-1]].break_after


def precedes(week, a, b):
    return week.spans[a].stop <= week.spans[b][0]


def wait(week, a, b):
    """The periods and breaks from the end of a to the start of b, if b is later that day."""
    if week.day(a) != week.day(b) or not precedes(week, a, b):
        return None
    slots = week.school.timeslots[week.spans[a][-1] : week.spans[b][0]]
    return len(slots) - 1 + sum(slot.break_after for slot in slots)


def gap(week, a, b):
    """Between two lessons of a day, in either order. If they overlap, it is below 0."""
    return next((n for n in (wait(week, a, b), wait(week, b, a)) if n is not None), -1)


def period(week, lesson):
    return week.school.timeslots[week.spans[lesson][0]].period


for_pairs("Min days between", lambda w, r, a, b: over(r.limit, days_apart(w, r, a, b)))
for_pairs("Max days between", lambda w, r, a, b: over(days_apart(w, r, a, b), r.limit))
for_pairs("Same start", lambda w, r, a, b: w.spans[a][0] != w.spans[b][0])
for_pairs("Same day", lambda w, r, a, b: days_apart(w, r, a, b) > 0)
for_pairs("Same period of the day", lambda w, r, a, b: period(w, a) != period(w, b))
for_pairs("Consecutive", lambda w, r, a, b: not leads_into(w, a, b), pairwise)
for_pairs("Adjacent", lambda w, r, a, b: not (leads_into(w, a, b) or leads_into(w, b, a)), pairwise)
for_pairs("Before", lambda w, r, a, b: not precedes(w, a, b), pairwise)
for_pairs(
    "Before if same day", lambda w, r, a, b: not (days_apart(w, r, a, b) or precedes(w, a, b))
)
for_pairs(
    "Adjacent if same day",
    lambda w, r, a, b: not (days_apart(w, r, a, b) or joins(w, a, b) or joins(w, b, a)),
)
for_pairs(
    "Min gap between lessons", lambda w, r, a, b: w.day(a) == w.day(b) and gap(w, a, b) < r.limit
)
for_pairs(
    "Max gap between lessons", lambda w, r, a, b: w.day(a) == w.day(b) and gap(w, a, b) > r.limit
)
for_pairs(
    "Same room if adjacent",
    lambda w, r, a, b: joins(w, a, b) and len(w.by_room((a, b))) > 1,
    lambda lessons: permutations(lessons, 2),
)


def for_sets(name, counts):
    oracle(name)(lambda w, s, r: (n for x in r.lesson_sets for n in counts(w, r, w.placed(x))))


def per_day(week, rule, lessons):
    return Counter(day_of(week, rule, lesson) for lesson in lessons)


def off_shares(bounds, slots):
    for bound in bounds:
        periods = len(set(slots).intersection(*bound.pieces))
        yield over(periods, bound.most) + over(bound.least, periods)


def scattered(week, rule, lessons):
    days = [[s for s in day if s in busy(week, lessons)] for day in week.school.day_slots]
    yield over(sum(map(bool, days)), 1)
    yield from (day[-1] - day[0] + 1 - len(day) for day in days if day)
    yield from clashes(week, [lessons])


def is_within(rule, slot):
    return getattr(rule, "timeslots", None) is None or slot in rule.timeslots


for_sets("Min days taught", lambda w, r, x: [over(r.limit, len(per_day(w, r, x)))])
for_sets(
    "Max lessons per day", lambda w, r, x: (over(n, r.limit) for n in per_day(w, r, x).values())
)
for_sets("Max rooms", lambda w, r, x: [over(len(w.by_room(x)), r.limit)])
for_sets("In one block", scattered)
for_sets(
    "Max at once",
    lambda w, r, x: (over(n, r.limit) for slot, n in busy(w, x).items() if is_within(r, slot)),
)


@oracle("Even weeks")
def _(week, school, rule):
    for lessons in rule.lesson_sets:
        yield from off_shares(shares.even_weeks(school, lessons), busy(week, lessons))


@oracle("Unavailable rooms")
def _(week, school, rule):
    there = (x for x in set(rule.lessons) if week.rooms.get(x) in rule.rooms)
    return (slot in rule.timeslots for lesson in there for slot in week.spans[lesson])


class Person:
    """What a rule sees of a teacher's or a group's timetable."""

    def __init__(self, week, rule, lessons, away):
        self.week, self.school, self.lessons, self.away = week, week.school, lessons, away
        self.busy = sorted(busy(week, lessons))
        # Each week's days, and the timeslots that count in each of them.
        self.open = []
        for numbers in self.school.weeks.values():
            days = {}
            for number in numbers:
                slots = [s for s in self.school.day_slots[number] if is_within(rule, s)]
                days.setdefault(number // getattr(rule, "days_as_one", 1), []).extend(slots)
            self.open.append(list(days.values()))
        self.every_day = [day for days in self.open for day in days]
        self.weeks = [list(filter(None, map(self.taught, days))) for days in self.open]
        self.days = [day for days in self.weeks for day in days]

    def taught(self, slots):
        return [slot for slot in slots if slot in self.busy]

    def free(self, first, stop):
        counted = {slot for day in self.every_day for slot in day} - self.away
        return sum(s not in self.busy and s in counted for s in range(first, stop))

    def gaps(self, day):
        return self.free(day[0], day[-1])

    def span(self, day):
        first, last = (self.school.timeslots[day[end]] for end in (0, -1))
        return (last.day - first.day) * self.school.day_length + last.period - first.period + 1

    def runs(self):
        run = 0
        for day in self.days:
            for slot in day:
                run += 1
                if self.school.timeslots[slot].break_after or slot + 1 not in day:
                    yield run
                    run = 0

    def place(self, rule, lesson):
        room = self.week.rooms.get(lesson)
        if room is None or "room" in rule.name:
            return room
        return self.school.rooms[room].building or None

    def changes(self, rule, day):
        housed = (x for x in self.lessons if self.place(rule, x) is not None)
        visits = sorted((self.week.spans[x][0], self.place(rule, x)) for x in housed)
        return sum(a != b for a, b in pairwise(place for slot, place in visits if slot in day))


def people(week, school, rule):
    away = Availability.of(school)
    found = [(school.teacher_lessons[t], away.teachers[t]) for t in rule.teachers]
    found += [(school.part_lessons[g], away.parts[g]) for g in school.parts_of(rule.groups)]
    if not rule.teachers and not rule.groups:
        found = [(lessons, frozenset()) for lessons in rule.only.sets]
    for lessons, closed in found:
        theirs = [x for x in lessons if not rule.only or x in rule.only.lessons]
        if theirs or not rule.only:
            yield Person(week, rule, theirs, closed)


def for_people(name, counts):
    oracle(name)(lambda w, s, r: (n for person in people(w, s, r) for n in counts(person, r)))


def beyond(values, limit, exceptions):
    excess = [over(value, limit) for value in values]
    return [sum(excess) - min(exceptions, sum(map(bool, excess)))]


def late(person, rule):
    days = (day for day in person.every_day if person.taught(day))
    return beyond((person.free(day[0], person.taught(day)[0]) for day in days), 0, rule.limit)


def unfed(person, rule):
    times = midday(person.school) if rule.timeslots is None else rule.timeslots
    for day in person.school.day_slots:
        slots = times.intersection(day)
        yield over(min(rule.limit, len(slots)), len(slots.difference(person.busy)))


def unrested(person, rule):
    school = person.school
    nights = [day for days in school.weeks.values() for day in days[:-1]]
    if rule.timeslots is not None:
        nights = {school.timeslots[slot].day for slot in rule.timeslots}
    for night in nights if len(school.days) > 1 else ():
        today, tomorrow = (school.day_slots[day % len(school.days)] for day in (night, night + 1))
        if person.taught(today) and person.taught(tomorrow):
            rest = today[-1] - person.taught(today)[-1] + person.taught(tomorrow)[0] - tomorrow[0]
            yield over(rule.limit, rest)


def days_in_a_row(person, rule):
    for days in person.open:
        for works, run in groupby(days, lambda day: bool(person.taught(day))):
            yield over(len(list(run)), rule.limit) * works


def hurried(person, rule):
    for a, b in permutations(person.week.placed(person.lessons), 2):
        places = {person.place(rule, a), person.place(rule, b)} - {None}
        yield len(places) == 2 and wait(person.week, a, b) in range(rule.limit)


def custom(person, rule):
    school, days = person.school, [day for day in person.every_day if day]
    size = rule.per if isinstance(rule.per, int) else 1
    parts = {
        "period": [[[slot]] for day in days for slot in day],
        "period of the day": [
            [[slot for day in days for slot in day if school.timeslots[slot].period == n]]
            for n in {school.timeslots[slot].period for day in days for slot in day}
        ],
        "week": person.open,
        "cycle": [days],
    }.get(rule.per)
    if parts is None:
        every = person.every_day
        parts = [part for at in range(0, len(every), size) if any(part := every[at : at + size])]
    values = []
    for part in parts:
        taught = list(filter(None, map(person.taught, part)))
        lessons = [
            school.lessons[x]
            for x in person.week.placed(person.lessons)
            if any(slot in day for day in part for slot in person.week.spans[x])
        ]
        tags = {tag for lesson in lessons for tag in lesson.tags}
        counts = {
            "periods": sum(map(len, taught)),
            "days": len(taught),
            "gaps": sum(map(person.gaps, taught)),
            "lessons": len(lessons),
            "subjects": len({lesson.subject for lesson in lessons}),
            "tags": len(tags.intersection((rule.only and rule.only.tags) or tags)),
        }
        values += [counts[rule.count]] * (bool(taught) or not rule.unless_empty)
    yield from (over(rule.least, value) for value in values)
    yield from beyond(values, rule.limit, rule.exceptions) if rule.limit is not None else ()


for_people("Max gaps per day", lambda p, r: beyond(map(p.gaps, p.days), r.limit, r.exceptions))
for_people("Max gaps per week", lambda p, r: (over(sum(map(p.gaps, w)), r.limit) for w in p.weeks))
for_people("Min periods per day", lambda p, r: (over(r.limit, len(day)) for day in p.days))
for_people("Max periods per day", lambda p, r: beyond(map(len, p.days), r.limit, r.exceptions))
for_people("Max span per day", lambda p, r: beyond(map(p.span, p.days), r.limit, r.exceptions))
for_people("Max periods in a row", lambda p, r: (over(run, r.limit) for run in p.runs()))
for_people("Max days per week", lambda p, r: (over(len(week), r.limit) for week in p.weeks))
for_people("Min days per week", lambda p, r: (over(r.limit, len(week)) for week in p.weeks))
for_people("Max days in a row", days_in_a_row)
for_people("Min rest between days", unrested)
for_people(
    "Even days", lambda p, r: off_shares(shares.even_days(p.school, p.lessons, p.away), p.busy)
)
for_people("Min free periods", unfed)
for_people("Start early", late)
for_people(
    "Isolated lessons",
    lambda p, r: (s - 1 not in day and s + 1 not in day for day in p.days for s in day),
)
for_people("Custom limit", custom)
for place in ("building", "room"):
    for_people(f"Min gap between {place}s", hurried)
    for_people(
        f"Max {place} changes per day",
        lambda p, r: (over(p.changes(r, day), r.limit) for day in p.every_day),
    )
    for_people(
        f"Max {place} changes per week",
        lambda p, r: (over(sum(p.changes(r, day) for day in days), r.limit) for days in p.open),
    )


@oracle("Min gap after")
def _(week, school, rule):
    def is_a(lesson, at):
        found = school.lessons[lesson]
        return (rule.only.subjects or rule.only.tags)[at] in (found.subject, *found.tags)

    # People with the same such lessons count as one.
    for lessons in {tuple(person.lessons) for person in people(week, school, rule)}:
        for a, b in permutations(week.placed(lessons), 2):
            yield is_a(a, 0) and is_a(b, -1) and wait(week, a, b) in range(rule.limit)


def beside(week, school, rule):
    """Each of the rule's lessons, with each other of that day for its teachers or groups."""
    parts = set(school.parts_of(rule.groups))
    for a, b in permutations(week.spans, 2):
        one, other = school.lessons[a], school.lessons[b]
        shared = {*one.parts} & {*other.parts} & parts
        shared |= {*one.teachers} & {*other.teachers} & {*rule.teachers}
        if shared and a in rule.only.lessons and week.day(a) == week.day(b):
            yield a, b


ORACLES["Ends the day"] = lambda w, s, r: (not precedes(w, b, a) for a, b in beside(w, s, r))
ORACLES["Starts the day"] = lambda w, s, r: (not precedes(w, a, b) for a, b in beside(w, s, r))
