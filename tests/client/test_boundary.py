import ast
from pathlib import Path

import overnight


def test_the_server_and_the_commands_never_take_the_ledger_from_a_client():
    """import-linter forbids importing it, but cannot see `client.ledger`."""
    root = Path(overnight.__file__).parent
    uses = [
        f"{file.relative_to(root)}:{node.lineno}"
        for file in [*root.glob("web/**/*.py"), *root.glob("cli/**/*.py")]
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Attribute) and node.attr == "ledger"
    ]
    assert uses == []
