import csv
import io
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from dialact.cli import main

SAMPLES = Path(__file__).parent.parent / "sample_transcripts"

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def table(self):
        return pd.DataFrame(list(csv.DictReader(io.StringIO(self.out))))


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """Exported encoders and embeddings, made once for the whole run."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch, shared_cache):
    """Each test works in an empty folder, with no models."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "cache").symlink_to(shared_cache, target_is_directory=True)
    monkeypatch.setenv("DIALACT_HOME", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run dialact in this process, and check its exit code."""

    def run(*arguments, code=0, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), *(["--debug"] if code == 0 else [])])
        result = Result(stop.value.code or 0, *capfd.readouterr())
        assert result.code == code, result.err
        return result

    return run


@pytest.fixture
def samples():
    """The sample lessons, every cell a string."""
    return read_csv(SAMPLES / "transcripts.csv")


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


@pytest.fixture
def as_if_large(monkeypatch):
    """Once called, any file is read as one too large for memory is."""

    def shrink():
        monkeypatch.setattr("dialact.formats.readers.source._SMALL", 10)
        monkeypatch.setattr("dialact.formats.readers.source._SPILLED_ABOVE", 10)
        monkeypatch.setattr("dialact.formats.inputs.spilled.BLOCK", 5)
        monkeypatch.setattr("dialact.formats.inputs.spilled._HELD_IN_MEMORY", 1000)
        monkeypatch.setattr("dialact.formats.normalising.gathering._ROWS_AT_ONCE", 25)

    return shrink
