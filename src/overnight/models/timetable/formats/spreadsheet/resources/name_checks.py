"""Once the lessons are read: the new names that may be no new teacher, group or room.

Taken for one more, such a name would have its lessons while its real owner has others.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice

from overnight.models.tabular.cells import folded, is_nothing, keyword, quoted
from overnight.models.tabular.table import Notes, Row
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.resources.combined_names import Classes, Mention
from overnight.models.timetable.formats.spreadsheet.resources.group_names import (
    SET_WORDS,
    parents_by_name,
)
from overnight.models.timetable.formats.spreadsheet.resources.names import ALL, joined, words_of
from overnight.models.timetable.formats.spreadsheet.resources.reader import DATE_ADVICE, Register
from overnight.models.timetable.formats.spreadsheet.resources.similar_names import Namesakes
from overnight.models.timetable.words import listed

_SPELLINGS_CHECKED = 300
# As spreadsheet programs save a date in a text file.
_DATE = re.compile(
    r"\d\d([/.-])\d\d\1\d\d|\d\d?([/.-])\d\d?\2\d{4}|\d{4}([/.-])\d\d?\3\d\d?"
    r"|\d\d?(-|\. )(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
)

Object = Callable[[Row, str, str], None]


def doubt_names(
    registers: list[Register], lessons: Entries, notes: Notes, *, trusted: bool, all_listed: bool
) -> None:
    """A `trusted` timetable gets remarks for faults. `all_listed` is as in `Divisions.infer`."""

    def refuse(row: Row, heading: str, cause: str) -> None:
        if trusted:
            notes.remarks.append(f"At {row.place(heading)}, {cause}.")
        else:
            row.fault(heading, cause)

    teachers, groups, _ = registers
    for register in registers:
        pairs = {*_misspellings(register), *_namesakes(register, refuse)}
        for first, second in sorted(map(sorted, pairs)):
            notes.remarks.append(
                f"'{first}' and '{second}' were taken as two {register.names.noun}s. "
                "If they are one, correct the spelling."
            )
    _refuse_joint_groups(groups, refuse, all_listed=all_listed)
    for name in filter(_DATE.fullmatch, groups.unlisted):
        advice = f"{DATE_ADVICE}. If this is its name, list it on a Groups sheet"
        refuse(*groups.uses[name][0], f"'{name}' looks like a date: {advice}")
    _refuse_half_names(teachers, refuse)
    if not trusted:
        _refuse_teachers_of_nobody(teachers, lessons)


def _misspellings(register: Register) -> Iterator[frozenset[str]]:
    """Refuses a slip for a listed name, and gives the pairs that are more likely two."""
    names, on_sheet = register.names, [name for name, _ in register.rows]
    rows = {name: len({row.index for row, _ in its}) for name, its in register.uses.items()}
    checked = islice(register.unlisted, _SPELLINGS_CHECKED)
    slips = {name: near for name in checked if (near := names.misspelt(name, on_sheet))}
    is_partial = bool(register.unlisted.keys() - slips.keys() - register.inferred)
    for name, near in slips.items():
        if is_partial and min(rows[name], rows.get(near, 0)) > 1:
            yield frozenset((name, near))
            continue
        advice = f"If not, give '{name}' a row on the {register.heading}s sheet"
        for row, heading in register.uses[name]:
            cause = f"there is no {names.noun} '{name}': did you mean '{near}'?"
            row.fault(heading, f"{cause} {advice}")
    rare, everyone = (name for name in register.unlisted if rows[name] == 1), names.all
    for name in islice(rare, _SPELLINGS_CHECKED):
        if near := names.misspelt(name, everyone):
            yield frozenset((name, near))


def _namesakes(register: Register, refuse: Object) -> Iterator[frozenset[str]]:
    """Refuses two spellings of one name, and gives the pairs that may well be two."""
    if not register.unlisted:
        return
    kind, table = register.heading, next(iter(register.unlisted.values())).table
    nouns = {word for word in (keyword(kind), keyword(table.typed_heading(kind))) if word[1:]}
    namesakes, said = Namesakes(register.names.all, nouns), set[frozenset[str]]()
    advice = f"If they are two, list both on a {kind}s sheet, or tell them apart by a word"
    for name in reversed(register.names.all):
        # A group's longer name is that of a subgroup, and 07A is not 7A.
        same = [] if kind == "Group" else namesakes.same(name) + namesakes.without_note(name)
        within = namesakes.same(name) if kind == "Group" else namesakes.within(name)
        if kind == "Room":
            # 'Salle 12' may be 12, but the Sports Hall is not the Hall.
            within = [other for other in within if other[0].isdecimal()]
        elif kind == "Teacher" and name in register.unlisted and not same:
            full = [n for n in within if not any(n in namesakes.within(m) for m in within)]
            if len(full) > 1:
                cause = f"'{name}' has the names of {listed(full)}: write '{joined(full)}'"
                refuse(*register.uses[name][0], f"{cause}, or else list it on a Teachers sheet")
        within += namesakes.with_another_note(name) * (kind == "Teacher")
        for other in (*same, *within):
            new = [n for n in (name, other) if n in register.unlisted]
            if not new or (pair := frozenset((name, other))) in said:
                continue
            said.add(pair)
            if other in same:
                cause = f"'{name}' and '{other}' may be one {register.names.noun}"
                refuse(*register.uses[new[0]][0], f"{cause}: write it in one way. {advice}")
            else:
                yield pair


def _refuse_joint_groups(groups: Register, refuse: Object, *, all_listed: bool) -> None:
    """`7A/7B Boys` would be a part of 7A alone."""
    classes = Classes(groups.names.all)
    has_row = dict(groups.rows)
    told = {name for name, row in groups.rows if row.has("Subgroups") or row.has("Part of")}
    for text, (row, heading, pieces) in groups.typed.items():
        # A block's label says nothing of who is in it.
        bare, subject = text.removesuffix(f"({row.text('Block')})"), row.text("Subject")
        found = classes.mentioned(bare, subject)
        names = [groups.names.find(piece) or piece for piece in pieces]
        if len(names) > 1:
            whole = [words_of(name) for name in names]
            is_joint = any(all(w[: len(m.words)] != m.words for w in whole) for m in found)
            is_joint = is_joint and len(found) > 1 and bool(groups.unlisted.keys() & set(names))
        else:
            is_joint = len({mention.words for mention in found}) > 1
        if not found or not (is_joint or _is_led_by_words(bare, found[0], subject, names)):
            continue
        first = classes.name(found[0])
        if len(names) == 1 and names[0] not in groups.unlisted:
            is_part = names[0] in parents_by_name([first, names[0]]).get(first, ())
            if all_listed or names[0] in told or names[0] not in has_row or not is_part:
                groups.joint.update(names if names[0] in told else ())
                continue
        if is_joint:
            lists = [f"'{joined(reading)}'" for reading in classes.meant(bare, found)]
            cause = f"may be several groups: write {' or '.join(lists)}"
        else:
            cause = f"may not be a part of {first}: list its classes with ';' between them"
        advice = "Or give it a row on a Groups sheet, with its Subgroups or what it is Part of"
        refuse(row, heading, f"{quoted(text)} {cause}. {advice}")


def _is_led_by_words(text: str, mention: Mention, subject: str, names: list[str]) -> bool:
    """`French 7A` and `Set 1 7A` are parts of 7A, but `Year 7 except 7C` is none of 7C."""
    lead = [word for word in words_of(text[: mention.start]) if word not in words_of(subject)]
    is_class = re.fullmatch(r"\d{1,2}[^\W\d_]", text[mention.start : mention.end])
    return len(names) == 1 and bool(is_class) and len(lead) > 1 and lead[-2] not in SET_WORDS


def _refuse_half_names(teachers: Register, refuse: Object) -> None:
    """`Mr & Mrs Patel` would make a teacher `Mr`."""
    alone = {folded(text) for text, (_, _, pieces) in teachers.typed.items() if len(pieces) == 1}
    for text, (row, heading, pieces) in teachers.typed.items():
        for piece in pieces[:-1] if " " in pieces[-1] else ():
            is_new = teachers.names.find(piece) in teachers.unlisted and folded(piece) not in alone
            if is_new and " " not in piece:
                advice = "write each name in full, with ';' between them"
                refuse(row, heading, f"'{piece}' in {quoted(text)} may be half a name: {advice}")


def _refuse_teachers_of_nobody(teachers: Register, lessons: Entries) -> None:
    """A meeting of `alle` or `Maths dept` would keep nobody from anything."""
    met = [x for x in lessons.values if x["teachers"] != ALL]
    known = {n for x in met if x["studentGroups"] or len(x["teachers"]) > 1 for n in x["teachers"]}
    # What one of them does alone, such as planning, is a duty of single people.
    duties = {x["subject"] for x in met if known.intersection(x["teachers"])}
    doubtful = {n for x in met if known and x["subject"] not in duties for n in x["teachers"]}
    for name in teachers.unlisted:
        row, heading = teachers.uses[name][0]
        if name in doubtful and is_nothing(row.cell("Group")):
            row.fault(
                heading,
                f"'{name}' teaches no group, and may stand for several teachers: write 'all', or "
                "their names with ';' between them. If it is one person, list them on a "
                "Teachers sheet, or give the row a Group of its own",
            )
