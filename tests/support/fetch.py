"""Fetches the servers that tests start, so that no test spends its time limit on a download."""

import pytest

from tests.support import artemis, classic, kubernetes

for fetch in (artemis.artemis_home, classic.classic_jars, kubernetes.programs):
    try:
        fetch()
    except pytest.skip.Exception as skipped:
        print(f"Some tests will be skipped. {skipped.msg}")
