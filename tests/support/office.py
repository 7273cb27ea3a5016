"""LibreOffice, to save a spreadsheet again or print it, as a user would."""

import subprocess

from tests.support.basics import program


def converted(path, format):
    for tool in ("soffice", "pdftotext"):
        program(tool, "libreoffice-calc poppler-utils")
    out = path.parent / "converted"
    # With a profile of its own, it does not hand the work to another that is running.
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", format, "--outdir", out, path]
    # Commas, quotes and UTF-8, which it would otherwise ask for.
    command += ["--infilter=CSV:44,34,76"] * (path.suffix == ".csv")
    subprocess.run(command, check=True, capture_output=True)
    return out / f"{path.stem}.{format}"
