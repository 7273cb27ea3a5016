import re
import runpy

import overnight
from tests.support.basics import ROOT


def test_the_tutorials_code_runs(tmp_path):
    text = (ROOT / "docs/how-to/composites.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    (tmp_path / "my_primes.py").write_text("\n".join(blocks))
    names = runpy.run_path(str(tmp_path / "my_primes.py"), run_name="my_primes")
    assert overnight.run_inline(names["prime_gaps"], [1, 7829]).solution == [7839]
