"""What MkDocs adds to the pages: the reference that comes from the code, and the linked files.

The pages are also read as plain Markdown in the repository. So a generated part is marked by a
comment, which is invisible there, and links lead to the repository's own files.
"""

import os
import re
from pathlib import Path

import typer
from mkdocs.structure.files import File, InclusionLevel

import overnight
from overnight.cli.app import app

DOCS = Path(__file__).parent
LINK = re.compile(r"\]\((\.\./[^)#]+)")
# Only these members are for users. Any other class shows all that have no underscore.
MEMBERS = {
    "BadInput": ["of"],
    "Client": ["submit", "batch", "job", "close"],
    "Model": ["name"],
    "OvernightError": ["exit_status"],
}
HIDDEN = "^(_|record$|refresh$|is_new$)"


def on_files(files, config):
    """Give each file that a page links to outside docs/, such as an example, a page of its own."""
    for page in files.documentation_pages():
        for target in LINK.findall(page.content_string):
            path = outside_docs(page, target)
            if path and not files.get_file_from_path(uri_of(path)):
                name = path.relative_to(DOCS.parent)
                text = f"# {name}\n\n````{path.suffix[1:]}\n{path.read_text()}````\n"
                hidden = InclusionLevel.NOT_IN_NAV
                files.append(File.generated(config, uri_of(path), content=text, inclusion=hidden))
    return files


def on_page_markdown(markdown, page, **_):
    if page.file.generated_by:
        return markdown

    def relink(link):
        path = outside_docs(page.file, link[1])
        folder = Path(page.file.src_uri).parent
        return f"]({os.path.relpath(uri_of(path), folder)}" if path else link[0]

    generators = {"commands": command_line, "python": python_interface}
    markdown = LINK.sub(relink, markdown)
    return re.sub(r"<!-- generated: (\w+) -->", lambda m: "\n".join(generators[m[1]]()), markdown)


def outside_docs(page, target):
    path = Path(os.path.normpath((DOCS / page.src_uri).parent / target))
    return None if path.is_relative_to(DOCS) else path


def uri_of(path):
    return f"files/{path.relative_to(DOCS.parent)}.md"


def python_interface():
    yield "## Signatures\n"
    for name in sorted(overnight.__all__, key=lambda name: (name[0].isupper(), name)):
        shown = f"members: {MEMBERS[name]}" if name in MEMBERS else f"filters: ['!{HIDDEN}']"
        yield f"::: overnight.{name}\n    options:\n      {shown}\n"


def command_line():
    yield "## Every option\n"
    yield from commands(typer.main.get_command(app), "overnight")


def commands(group, prefix):
    for name, command in group.commands.items():
        yield from describe(command, f"{prefix} {name}")
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")


def describe(command, name):
    yield f"### {name}\n\n{as_text(command.help)}\n"
    if shown := [param for param in command.params if not param.hidden]:
        yield "| Argument or option | Meaning |\n|---|---|"
        yield from (f"| {usage(param)} | {meaning(param)} |" for param in shown)
        yield ""


def usage(param):
    flags = param.opts if param.param_type_name == "option" else []
    return f"`{' '.join([*flags, param.metavar or '']).strip()}`"


def meaning(param):
    sentences = [as_text(param.help or "")]
    if param.required:
        sentences.append("Required.")
    elif param.default is not None and param.default is not False:
        sentences.append(f"Default: `{param.default}`.")
    if param.envvar:
        sentences.append(f"Variable: `{param.envvar}`.")
    return " ".join(sentences)


def as_text(help):
    """Help is written for a terminal, where these characters are not markup."""
    return re.sub(r"[*_|\[\]]", r"\\\g<0>", help).replace("<", "&lt;")
