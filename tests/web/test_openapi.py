"""Schemathesis makes requests from the OpenAPI document, and holds the answers to it."""

import subprocess
import sys

import pytest

from tests.web.helpers import serving

pytestmark = pytest.mark.slow

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


def test_schemathesis_finds_no_500_and_no_undocumented_answer(db, tmp_path):
    with serving(db) as web:
        batch = web.submit(*"abc")
        web.solve([3])
        web.kill_next_job()
        # Left alone it would never guess an id or a model, and so get no further than a 404.
        (tmp_path / "schemathesis.toml").write_text(
            f"""
            [dictionaries.ids]
            values = ["{batch}", "{batch}-1", "{batch}-2", "{batch}-3"]
            [dictionaries.models]
            values = ["pack", "whole", "elsewhere"]
            [parameters]
            "path.id" = {{ dictionary = "ids", probability = 0.7 }}
            "path.model" = {{ dictionary = "models", probability = 0.7 }}
            "body.model" = {{ dictionary = "models", probability = 0.9 }}
            """
        )
        options = ["--checks", CHECKS, "--phases", "fuzzing", "--max-examples", "15", "--seed", "1"]
        # The stream of events never ends.
        options += ["--exclude-path", "/api/events", "--suppress-health-check", "all"]
        result = subprocess.run(
            [
                sys.executable,
                "-m",
                "schemathesis.cli",
                "run",
                f"{web.address}/openapi.json",
                *options,
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert result.returncode == 0, result.stdout + result.stderr
    assert " passed" in result.stdout
