"""The table of caveats agrees with the code, the manual and the tests."""

import ast
import re
from pathlib import Path

from earmark import caveats

ROOT = Path(__file__).parents[1]


def test_the_table_holds_the_codes_that_are_raised_and_no_others():
    raised = {
        node.args[0].value
        for path in (ROOT / "src").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", "") == "Caveat"
        and isinstance(node.args[0], ast.Constant)
    }
    assert raised == set(caveats.MEANINGS)


def test_the_manual_has_the_table():
    page = (ROOT / "docs/caveats.md").read_text(encoding="utf-8")
    assert page == "\n".join(caveats.manual_page()) + "\n"


def test_every_code_is_in_some_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("*.py"))
    assert set(caveats.MEANINGS) - set(re.findall(r'"([a-z-]+)(?=")', tests)) == set()
