"""The manual builds in strict mode, with its generated reference, and needs no other host."""

import re
import subprocess
import sys

import pytest
import typer

import overnight
from overnight.cli.app import app
from tests.support.basics import ROOT


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return folder


def test_nothing_is_loaded_from_another_host(built):
    loaded = r"""(?:\bsrc=|<link[^>]*\bhref=|url\(|@import )["']?(?:https?:)?//[^"')]*"""
    files = [*built.rglob("*.html"), *built.rglob("*.css")]
    assert len(files) > 30
    assert [url for file in files for url in re.findall(loaded, file.read_text())] == []


def test_the_reference_has_every_public_name(built):
    page = (built / "reference" / "python.html").read_text()
    names = [*overnight.__all__, "Client.submit", "Run.report", "Job.result"]
    assert [name for name in names if f'id="overnight.{name}"' not in page] == []


def test_the_reference_has_every_option_of_every_command(built):
    page = (built / "reference" / "commands.html").read_text()
    sections = dict(re.findall(r'(?s)<h3 id="([\w-]+)">(.*?)(?=<h3|\Z)', page))
    commands = [("overnight", typer.main.get_command(app))]
    for name, command in commands:
        commands += [(f"{name}-{n}", c) for n, c in getattr(command, "commands", {}).items()]
    for name, command in commands[1:]:
        flags = [p.opts[0] for p in command.params if p.opts[0][0] == "-" and not p.hidden]
        assert [flag for flag in flags if f"<code>{flag}" not in sections[name]] == []
