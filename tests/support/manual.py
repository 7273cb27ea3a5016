"""The examples in the manual: its code blocks, programs and command lines."""

import re
import shlex

from tests.support.basics import ROOT

PAGES = {page.name: page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])}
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
