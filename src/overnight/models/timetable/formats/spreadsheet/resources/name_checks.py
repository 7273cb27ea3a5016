"""Checks the names that lessons bring in, which may be known teachers, groups or rooms.

A second name for one teacher would let that teacher have two lessons at once.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import combinations, islice

from overnight.models.tabular.cells import folded, is_nothing, keyword, quoted
from overnight.models.tabular.table import Row, grouped
from overnight.models.timetable.formats.spreadsheet.entries import Entries
from overnight.models.timetable.formats.spreadsheet.names import (
    ALL,
    Words,
    joined,
    words_of,
)
from overnight.models.timetable.formats.spreadsheet.resources.group_names import (
    SET_WORDS,
    Classes,
    Mention,
    parents_by_name,
)
from overnight.models.timetable.formats.spreadsheet.resources.reader import DATE_ADVICE, Resources
from overnight.models.words import listed

_SPELLINGS_CHECKED = 300
# As spreadsheet programs save a date in a text file.
_DATE = re.compile(
    r"\d\d([/.-])\d\d\1\d\d|\d\d?([/.-])\d\d?\2\d{4}|\d{4}([/.-])\d\d?\3\d\d?"
    r"|\d\d?(-|\. )(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
)

Refuse = Callable[[Row, str, str], None]
_NOTE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_TITLE = re.compile(r"(?i)^(mrs?|ms|miss|mx|dr|prof|herr|frau|mme|mlle|sra?|dhr|mevr)[. ]")
_ROOM_WORDS = {"classroom", "salle", "raum", "zimmer", "aula", "sala", "lokaal"}
# Unless a sheet lists it, such a name says which ones are meant, and is none of them.
_DESCRIPTIONS = {
    "Teacher": (re.compile(r"(?i)(all|any|not)( .*)?"), "their names, or only 'all' or 'any'"),
    "Room": (
        re.compile(r"(?i)(all|any|not|tb[acd])( .*)?|\?+"),
        "the rooms, as in 'A or B', or leave the cell empty",
    ),
}
_VACANCY = re.compile(r"(?i)t\.?b\.?[acd]\.?|n\.? ?n\.?|\?+|vacan(t|cy)|staff|unknown")
_ROOM_RANGE = re.compile(r"(\D*?)s? ?(\d+) ?(?:[-\N{EN DASH}]|to) ?(\d+)")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORDS_IN_A_NAME = 6


def check_names(
    resources: list[Resources], lessons: Entries, *, trusted: bool, all_listed: bool
) -> None:
    """A `trusted` timetable gets remarks for faults. `all_listed` is as in `Divisions.infer`."""
    refuse = partial(Row.fault_or_remark, lenient=trusted)
    teachers, groups, rooms = resources
    for register in resources:
        pairs = {*_misspellings(register), *_variants(register, refuse)}
        for first, second in sorted(map(sorted, pairs)):
            register.notes.remarks.append(
                f"'{first}' and '{second}' were taken as two {register.names.noun}s. "
                "If they are one, correct the spelling."
            )
    _refuse_joint_groups(groups, refuse, all_listed=all_listed)
    for name in filter(_DATE.fullmatch, groups.unlisted):
        advice = f"{DATE_ADVICE}. If this is its name, list it on a Groups sheet"
        refuse(*groups.uses[name][0], f"'{name}' looks like a date: {advice}")
    for register in resources:
        if "0" in register.unlisted and "1" not in register.names.all:
            cause = "'0' is what a formula gives for an empty cell: delete it"
            advice = f"If it is a name, list it on a {register.heading}s sheet"
            refuse(*register.uses["0"][0], f"{cause}. {advice}")
    _refuse_half_names(teachers, refuse)
    for name in filter(_VACANCY.fullmatch, teachers.unlisted):
        teachers.notes.remarks.append(
            f"'{name}' was taken as one teacher, who has one lesson at a time. "
            f"If they are several, write '{name} 1', '{name} 2' and so on."
        )
    for register in (teachers, rooms):
        _refuse_descriptions(register, refuse)
    if not trusted:
        _refuse_collective_names(teachers, lessons)


def _misspellings(register: Resources) -> Iterator[frozenset[str]]:
    """Refuses a misspelling of a listed name, and gives the pairs that are more likely two."""
    names, on_sheet = register.names, [name for name, _ in register.rows]
    rows = {name: len({row.index for row, _ in its}) for name, its in register.uses.items()}
    checked = islice(register.unlisted, _SPELLINGS_CHECKED)
    typos = {name: near for name in checked if (near := names.misspelt(name, on_sheet))}
    is_partial = bool(register.unlisted.keys() - typos.keys() - register.inferred)
    for name, near in typos.items():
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


def _variants(register: Resources, refuse: Refuse) -> Iterator[frozenset[str]]:
    """Refuses two spellings of one name, and gives the pairs that may well be two."""
    if not register.unlisted:
        return
    kind, table = register.heading, next(iter(register.unlisted.values())).table
    nouns = {word for word in (keyword(kind), keyword(table.typed_heading(kind))) if word[1:]}
    similar, said = SimilarNames(register.names.all, nouns), set[frozenset[str]]()
    advice = f"If they are two, list both on a {kind}s sheet, or tell them apart by a word"
    for name in reversed(register.names.all):
        # A group's longer name is that of a subgroup, and 07A is not 7A.
        same = [] if kind == "Group" else similar.same(name) + similar.without_note(name)
        within = similar.same(name) if kind == "Group" else similar.within(name)
        if kind == "Room":
            # 'Lab 12' may be 12, but the Sports Hall is not the Hall.
            within = [other for other in within if other[0].isdecimal()]
        elif kind == "Teacher" and name in register.unlisted and not same:
            full = [n for n in within if not any(n in similar.within(m) for m in within)]
            if len(full) > 1:
                cause = f"'{name}' has the names of {listed(full)}: write '{joined(full)}'"
                refuse(*register.uses[name][0], f"{cause}, or else list it on a Teachers sheet")
        if kind == "Teacher":
            within += similar.with_another_note(name) + similar.with_initial(name)
            within += similar.titled_and_shorter(name)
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


def _refuse_joint_groups(groups: Resources, refuse: Refuse, *, all_listed: bool) -> None:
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


def _refuse_half_names(teachers: Resources, refuse: Refuse) -> None:
    """`Mr & Mrs Patel` would make a teacher `Mr`."""
    alone = {folded(text) for text, (_, _, pieces) in teachers.typed.items() if len(pieces) == 1}
    for text, (row, heading, pieces) in teachers.typed.items():
        for piece in pieces[:-1] if " " in pieces[-1] else ():
            is_new = teachers.names.find(piece) in teachers.unlisted and folded(piece) not in alone
            if is_new and " " not in piece:
                advice = "write each name in full, with ';' between them"
                refuse(row, heading, f"'{piece}' in {quoted(text)} may be half a name: {advice}")


def _refuse_descriptions(register: Resources, refuse: Refuse) -> None:
    """As a new name, `all except Abel` or `Labs 1-3` would leave the real ones free."""
    (pattern, advice), names = _DESCRIPTIONS[register.heading], register.names
    for name in register.unlisted:
        ends = register.heading == "Room" and _ROOM_RANGE.fullmatch(name[:200])
        is_range = ends and all(names.find(ends[1] + number) for number in ends.groups()[1:])
        if is_range or pattern.fullmatch(name):
            cause = f"{quoted(name)} may not be one {names.noun}: write {advice}"
            otherwise = f"If it is one, list it on a {register.heading}s sheet"
            refuse(*register.uses[name][0], f"{cause}. {otherwise}")


def _refuse_collective_names(teachers: Resources, lessons: Entries) -> None:
    """As one new teacher, `alle` or `Maths dept` would leave all real teachers free."""
    met = [x for x in lessons.values if x["teachers"] != ALL]
    known = {n for x in met if x["studentGroups"] or len(x["teachers"]) > 1 for n in x["teachers"]}
    choices = (need.get("teachers") for x in met for need in x.get("needs", ()))
    known.update(name for names in choices if isinstance(names, list) for name in names)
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


class SimilarNames:
    """`nouns` say only what kind of thing is named, as in `Room 12`, and so does `Rm`."""

    def __init__(self, names: Collection[str], nouns: Collection[str]) -> None:
        # An abbreviation has the noun's first letter, and any of the others.
        self._nouns = [re.compile(noun[0] + "".join(f"{c}?" for c in noun[1:])) for noun in nouns]
        self._by_key = grouped((key, name) for name in names for key in self._keys(name))
        self._by_bare = grouped((_bare(n), n) for n in names if _bare(n) != words_of(n))
        titled = [name for name in names if _TITLE.match(name)]
        self._titled = grouped((key, n) for n in titled for key in self._keys(_TITLE.sub(" ", n)))

    def same(self, name: str) -> list[str]:
        """Those that differ from it only in signs, accents and the order of words."""
        return self._others(name, self._keys(name))

    def without_note(self, name: str) -> list[str]:
        """`Kay`, for `Kay (cover)` or `Ms Kay`."""
        shorter = (sign.sub(" ", name) for sign in (_NOTE, _TITLE))
        return self._others(name, [key for its in shorter for key in self._keys(its)])

    def with_another_note(self, name: str) -> list[str]:
        """`Kay (Art)` for `Kay (PE)`, and `Ms Kay` for `Mrs Kay`."""
        found = self._by_bare.get(_bare(name), []) if _bare(name) != words_of(name) else []
        return [other for other in found[:1] if other != name]

    def with_initial(self, name: str) -> list[str]:
        """`B. Lind`, for `Bo Lind`."""
        return self._others(name, self._keys_with_initial(name))

    def within(self, name: str) -> list[str]:
        """`Lind`, for `Bo Lind`."""
        return self._others(name, self._keys_within(name))

    def titled_and_shorter(self, name: str) -> list[str]:
        """`Mr Lind` or `Mr B. Lind`, for `Bo Lind`. Not for `Ms Bo Lind`, who is someone else."""
        if _TITLE.match(name):
            return []
        keys = self._keys_within(name) + self._keys_with_initial(name)
        return [other for key in keys for other in self._titled.get(key, ())[:10]]

    def _keys_with_initial(self, name: str) -> list[Words]:
        words = words_of(name)[:_WORDS_IN_A_NAME]
        shorter = ([*words[:at], word[0], *words[at + 1 :]] for at, word in enumerate(words))
        keys = [key for its in shorter if its[1:] for key in self._keys(" ".join(its))]
        return [key for key in keys if key not in self._keys(name)]

    def _keys_within(self, name: str) -> list[Words]:
        parts = (
            part
            for key in self._keys(name)
            for size in range(1, len(key[:_WORDS_IN_A_NAME]))
            for part in combinations(key[:_WORDS_IN_A_NAME], size)
        )
        return [part for part in parts if not _is_initial(part)]

    def _others(self, name: str, keys: Collection[Words]) -> list[str]:
        found = (other for key in keys for other in self._by_key.get(key, ())[:10])
        return [other for other in dict.fromkeys(found) if other != name]

    def _keys(self, name: str) -> list[Words]:
        words = words_of(name)
        if any(map(str.isdecimal, words[1:])) and (
            words[0] in _ROOM_WORDS or any(noun.fullmatch(words[0]) for noun in self._nouns)
        ):
            words = words[1:]
        # The order of initials and numbers matters: A.B. is not B.A., nor 1-2 the room 2-1.
        long = [word for word in words if word.isalpha() and len(word) > 2]
        short = [word.lstrip("0") or "0" for word in words if word not in long]
        short += ["negative"] * name.startswith("-")
        keys = ((*sorted(spelt), *short) for spelt in _in_plain_letters(long))
        return list(filter(None, dict.fromkeys(keys)))


def _bare(name: str) -> Words:
    return words_of(_TITLE.sub(" ", _NOTE.sub(" ", name)))


def _is_initial(words: Words) -> bool:
    return len(words) == 1 == len(words[0]) and words[0].isalpha()


def _in_plain_letters(words: list[str]) -> Iterator[list[str]]:
    """Müller is typed Muller or Mueller. In a code, such as MÜL, the accent tells two apart."""
    for umlaut in ("", "e"):
        yield [
            _ACCENT.sub("", unicodedata.normalize("NFD", word).replace("\u0308", umlaut))
            if len(word) > 3
            else word
            for word in words
        ]
