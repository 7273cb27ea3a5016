"""The examples in the manual: its code blocks, programs and command lines."""

import re
import shlex

from overnight.ledger import open_ledger
from overnight.ledger.reads import listings
from tests.support.basics import ROOT

FILES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
PAGES = {page.name: page for page in FILES}
assert len(PAGES) == len(FILES), "the tests know a page by its file name, so no two may share one"
BATCH_ID = re.compile(r"\b(?=[a-z]*\d)[a-z][a-z\d]{9}\b")
_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def blocks(page, *languages):
    found = _BLOCK.findall(PAGES[page].read_text())
    return [text for language, text in found if language in languages]


def pages_with(*languages):
    return [page for page in PAGES if blocks(page, *languages)]


def programs(page):
    """A block that imports nothing continues the one before it."""
    whole = []
    for block in blocks(page, "python"):
        if re.search(r"^(import|from) ", block, re.MULTILINE):
            whole.append("")
        whole[-1] += block
    return whole


def shell_lines(page):
    """What a user types, comments and all."""
    lines = []
    for language, text in _BLOCK.findall(PAGES[page].read_text()):
        typed = text.replace("\\\n", " ").splitlines()
        if language == "sh":
            lines += filter(None, map(str.strip, typed))
        elif language == "console":
            lines += [line[2:] for line in typed if line.startswith("$ ")]
    return lines


def steps(page):
    """What a tutorial has its reader do, in order, as (kind, text, lines that it shows)."""
    text = PAGES[page].read_text()
    for found in re.finditer(rf"(?sm){_BLOCK.pattern}|((?:^\|[^\n]*\n)+)", text):
        language, block, table = found.groups()
        if language == "console":
            for typed in re.split(r"(?m)^\$ ", block)[1:]:
                command, *shown = typed.splitlines()
                yield "command", command, [line for line in shown if line not in ("", "...")]
        else:
            yield language or "table", block or table, []


def table_rows(table):
    header, _, *rows = table.strip().splitlines()
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in [header, *rows]]


def mentioned_commands(page):
    """Those in running text, which may leave out what is required."""
    prose = _BLOCK.sub("", PAGES[page].read_text())
    return [code for code in re.findall(r"`([^`]+)`", prose) if code.startswith("overnight ")]


def arguments_of(line):
    """Those of `overnight`, up to any redirection. None if the line runs another program."""
    words = shlex.split(line, comments=True)
    while words and re.match(r"[A-Z_]+=", words[0]):
        del words[0]
    if words[:1] != ["overnight"]:
        return None
    ends = [at for at, word in enumerate(words) if word in (">", "|", "&")]
    return words[1 : min(ends, default=None)]


def with_wildcards(arguments, folder):
    """As the shell would expand them."""
    return [
        str(file)
        for word in arguments
        for file in (sorted(folder.glob(word)) if "*" in word else [word])
    ]


def newest_batch(site):
    with open_ledger(site.db) as ledger:
        return ledger.read(listings.batches_after, None, 1)[0].id
