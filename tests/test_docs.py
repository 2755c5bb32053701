import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import SAMPLES

import dialact

ROOT = SAMPLES.parent


def test_the_python_example_runs():
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    exec(example, {})
    assert "label_confidence" in dialact.read("coded.xlsx")


def test_the_whole_api_imports_and_is_documented():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in dialact.__all__ if not callable(getattr(dialact, name)) or name not in page] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not Path(page.parent, target).exists()] == []


def test_help_imports_nothing_heavy():
    program = "import sys, dialact.cli; dialact.cli.build_app(); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "rich", "torch"} & set(imported.split())
