"""Write the recorded figures into the docs, between their `<!-- table: NAME -->` and `<!-- end -->` marks.

python benchmarks/tables

NAME is a function in one of this folder's modules.
"""

import re
import sys
from importlib import import_module
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[1]
sys.path.append(str(BENCHMARKS))
MODULES = [import_module(name) for name in ("scores", "papers", "findings", "times")]


def filled(mark: re.Match) -> str:
    make = next(getattr(module, mark[2]) for module in MODULES if hasattr(module, mark[2]))
    return f"{mark[1]}{make()}\n{mark[3]}"


for path in (BENCHMARKS.parent / "docs").glob("*.md"):
    page = re.sub(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", filled, path.read_text(encoding="utf-8"), flags=re.S)
    path.write_text(page, encoding="utf-8")
