"""`dialact label` as a command: what it reads, shows and writes, alone and as a batch job."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from conftest import SAMPLES, read_csv
from rich.cells import cell_len
from rich.text import Text

from dialact.modelling.batch import workers
from dialact.modelling.labelling import files as label_files
from dialact.modelling.train import train

SESSION = SAMPLES / "new_session.txt"
LINES = SESSION.read_text("utf-8").splitlines(keepends=True)
CODED = "speaker,text,label\nMs. Alder,Why?,\nAnn,Because half of eight is four.,my own code\nBen,Is it five?,\n"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, shared_cache):
    folder = tmp_path_factory.mktemp("trained")
    (folder / "cache").symlink_to(shared_cache, target_is_directory=True)
    turns = read_csv(SAMPLES / "transcripts.csv")[:250]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DIALACT_HOME", str(folder))
        train(turns.rename(columns={"label": "move"}), label_column="move", unit="sentence", name="moves", score=False)
        return train(turns, unit="turn", score=False)


@pytest.fixture(autouse=True)
def models(trained, home):
    shutil.copytree(trained.folder.parent.parent, home / "models")


@pytest.fixture
def terminal(monkeypatch, capfd):
    monkeypatch.setattr(
        type(sys.stdout), "isatty", lambda stream: stream.fileno() == sys.stdout.fileno(), raising=False
    )
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def lessons():
    for number, name in enumerate(["a.txt", "b.txt", "term 2/a.txt"]):
        put(f"in/{name}", "".join(LINES[: 12 + 4 * number]))
    return Path("in")


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def contents(folder, pattern="*"):
    """Every file and empty folder, hidden ones too."""
    paths = [path for path in Path(folder).rglob(pattern) if path.is_file() or not any(path.iterdir())]
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in paths}


def test_a_pipe_a_file_and_stdin_give_the_same_table(cli):
    piped = cli("label", SESSION).table()
    assert cli("label", SESSION, "-o", "out.csv").out == ""
    assert read_csv("out.csv").equals(piped)
    from_stdin = cli("label", "-", stdin=SESSION.read_bytes()).table()
    assert from_stdin.drop(columns="dialogue").equals(piped.drop(columns="dialogue"))
    assert set(piped["label_source"]) == {"model", ""}


def test_the_scheme_and_the_unit_are_the_models_unless_given(cli):
    put("talk.txt", "Teacher: Why?\nAnn: It is four. I halved eight.\n")
    own = cli("label", "talk.txt", "--model", "moves").table()
    assert (len(own), "move" in own, "label" in own) == (3, True, False)
    given = cli("label", "talk.txt", "--model", "moves", "--label-column", "label", "--unit", "turn").table()
    assert (len(given), "move" in given, "label" in given) == (2, False, True)


def test_wide_has_every_code_of_the_model_and_stays_true_when_labelled_again(cli, trained):
    cli("label", put("coded.csv", CODED), "--wide", "-o", "wide.csv")
    wide = read_csv("wide.csv")
    assert list(wide.filter(like="_is_")) == [f"label_is_{code}" for code in [*trained.manifest.codes, "my own code"]]
    wide.assign(label=["", "my own code", "my own code"]).to_csv("corrected.csv", index=False)
    again = cli("label", "corrected.csv").table()
    assert again.filter(like="_is_").eq("1").sum().loc[lambda n: n > 0].to_dict() == {"label_is_my own code": 2}


@pytest.mark.parametrize("order", [["dialogue"], ["speaker", "text"]])
def test_a_large_file_gives_the_same_bytes_as_when_it_is_held_whole(cli, order, as_if_large, monkeypatch):
    turns = read_csv(SAMPLES / "transcripts.csv").groupby("dialogue").head(12)[:60]
    turns.loc[turns.index[::11], "speaker"] = ""
    turns.assign(label=turns["label"].where(turns.index % 5 == 0, "")).sort_values(order).to_csv("in.csv", index=False)

    def outputs(name):
        cli("label", "in.csv", "--wide", "-o", f"{name}/all.csv")
        cli("label", f"{name}/all.csv", "--out-dir", name, "--format", "jsonl")
        return contents(name, "all.*l") | contents(name, "all.csv"), cli("label", "in.csv").out

    whole = outputs("whole")
    as_if_large()
    monkeypatch.setattr(label_files, "ROWS_AT_ONCE", 20)
    assert outputs("parts") == whole and len(whole[0]) == 2


def test_files_labelled_in_parts_give_the_same_bytes_as_all_at_once(cli, lessons, monkeypatch):
    put("in/z.csv", CODED.replace("speaker,", "group,speaker,").replace("\n", "\n7,", 3))
    whole = cli("label", lessons, "--wide")
    monkeypatch.setattr(label_files, "ROWS_AT_ONCE", 1)
    assert cli("label", lessons, "--wide").out == whole.out
    assert whole.table().groupby("dialogue")["group"].max().sort_values().tolist() == ["", "", "", "7"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "in/b.csv", "--force"], "never overwritten"),
        (["-o", "taken.csv"], "--force"),
        (["-o", "out.doc"], ".xlsx"),
        (["-o", "out.csv", "--out-dir", "out"], "either"),
        (["--jobs", "2"], "--out-dir"),
        (["--out-dir", "taken.csv"], "expects a folder"),
        (["--out-dir", "in", "--force"], "output folder"),
        (["--out-dir", "out", "--format", "xls"], "'xlsx'"),
        (["--out-dir", "out", "--shard", "3/2"], "I/N"),
        (["--out-dir", "out", "--shard", "0/0"], "I/N"),
    ],
)
def test_bad_options_name_the_remedy_and_change_nothing(cli, options, message):
    put("in/b.csv", CODED)
    put("taken.csv", "mine")
    before = contents(".")
    assert message in cli("label", "in", *options, code=2).err
    assert contents(".") == before


def test_a_terminal_shows_codes_in_colour_and_marks_the_human_ones(cli, terminal, monkeypatch):
    put("coded.csv", CODED + "Ben,[red]it is\x1b[2J six,\n")
    # rich keeps a style's codes for the first terminal that it met, which may have had fewer colours.
    assert re.search(r"\x1b\[(38;|[39]\dm)", cli("label", "coded.csv").out)
    monkeypatch.setenv("TERM", "dumb")
    lines = [" ".join(line.split()) for line in cli("label", "coded.csv").out.splitlines()]
    assert lines[:3] == ["coded", "1 Ms. Alder Why?", "2 Ann Because half of eight is four. my own code human"]
    assert lines[3].startswith("3 Ben Is it five? ") and 0 < float(lines[3].split()[-1]) <= 1
    assert lines[4].startswith("4 Ben [red]it is\ufffd[2J six")


@pytest.mark.parametrize("width", [40, 100])
def test_a_terminal_loses_no_word_and_keeps_within_its_width(cli, terminal, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    text = "so I think that the answer is " * 6 + "分数" * 30
    shown = Text.from_ansi(cli("label", put("long.csv", f"{CODED}Ann,{text},\n"), "--probabilities").out).plain
    assert max(map(cell_len, shown.splitlines())) <= width
    assert (shown.count("answer"), shown.count("分")) == (6, 30)


def test_labelling_to_a_pipe_imports_no_heavy_library():
    watched = "{'rich', 'torch', 'transformers', 'sklearn', 'scipy', 'xlsxwriter', 'filelock', 'dask'}"
    script = (
        f"import atexit, sys, dialact.cli as c; atexit.register(lambda: print({watched} & {{*sys.modules}})); c.main()"
    )
    run = subprocess.run([sys.executable, "-c", script, "label", SESSION], capture_output=True, text=True, check=True)
    assert run.stdout.splitlines()[-1] == "set()"


def test_a_row_without_text_keeps_its_place_and_gets_no_code(cli):
    table = cli("label", put("gap.csv", "speaker,text,note\nTeacher,Why?,a\nAnn,,b\nAnn,It is four.,c\n")).table()
    assert (list(table["note"]), list(table["label_source"])) == (["a", "b", "c"], ["", "", "model"])


def test_a_batch_mirrors_folders_and_matches_labelling_each_file_alone(cli, lessons):
    put("in/b.csv", CODED)
    cli("label", lessons, "--out-dir", "out", "--format", "tsv")
    assert set(contents("out", "*.tsv")) == {"a.tsv", "b.csv.tsv", "b.txt.tsv", "term 2/a.tsv"}
    cli("label", "in/term 2/a.txt", "-o", "alone.tsv")
    assert Path("out/term 2/a.tsv").read_bytes() == Path("alone.tsv").read_bytes()


def test_a_batch_redoes_only_what_changed(cli, lessons):
    def run(*options):
        return cli("label", lessons, "--out-dir", "in/out", *options).err

    assert "3 labelled." in run()
    os.utime("in/a.txt", (0, 0))
    assert "0 labelled, 3 already done." in run()
    put("in/a.txt", "".join(LINES))
    put("in/b.csv", CODED)
    Path("in/out/term 2/a.csv").unlink()
    assert "3 labelled, 1 already done." in run()
    assert "4 labelled." in run("--probabilities")
    assert "4 labelled." in run("--probabilities", "--model", "moves")
    assert set(contents("in/out", "*.csv")) == {"a.csv", "b.csv", "b.csv.csv", "term 2/a.csv"}


def test_a_batch_keeps_outputs_that_were_edited_or_are_not_its_own(cli, lessons):
    put("out/b.csv", "someone else's")
    assert "not written by a batch" in cli("label", lessons, "--out-dir", "out", code=2).err
    put("out/a.csv", "corrected by hand")
    assert "since edited" in cli("label", "in/a.txt", "--out-dir", "out").err
    assert "has been edited" in cli("label", lessons, "--out-dir", "out", "--wide", code=2).err
    assert (Path("out/a.csv").read_text(), Path("out/b.csv").read_text()) == ("corrected by hand", "someone else's")
    cli("label", lessons, "--out-dir", "out", "--force")
    assert "label" in read_csv("out/a.csv") and "label" in read_csv("out/b.csv")


def test_a_batch_keeps_the_output_of_another_input_with_the_same_name(cli, lessons):
    cli("label", "in/a.txt", "--out-dir", "out")
    before = contents("out")
    assert "another input" in cli("label", "in/term 2", "--out-dir", "out", code=2).err
    assert contents("out") == before


def test_a_batch_never_replaces_an_input(cli):
    assert "never overwritten" in cli("label", put("a.csv", CODED), "--out-dir", ".", "--force", code=2).err
    assert Path("a.csv").read_text() == CODED


def test_a_batch_names_a_bad_file_and_carries_on(cli, lessons):
    put("in/a bad one.xlsx", "not a workbook")
    failure = cli("label", lessons, "--out-dir", "out", code=2).err
    assert "3 labelled, 1 failed" in failure and "a bad one.xlsx" in failure.splitlines()[-1]
    assert set(contents("out", "*.csv")) == {"a.csv", "b.csv", "term 2/a.csv"}


@pytest.mark.parametrize("first", [0, 1])
def test_shards_share_the_files_whether_they_count_from_0_or_1(cli, lessons, first):
    cli("label", lessons, "--out-dir", "whole")
    for shard in range(first, first + 2):
        assert "already done" not in cli("label", lessons, "--out-dir", "out", "--shard", f"{shard}/2").err
    assert contents("out") == contents("whole")


@pytest.mark.parametrize("extension", ["xlsx", "qdpx", "eaf"])
def test_archives_and_xml_hold_nothing_that_varies_between_runs(cli, lessons, monkeypatch, extension):
    cli("label", lessons, "--out-dir", "one", "--format", extension)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 86_400)
    cli("label", lessons, "--out-dir", "two", "--format", extension)
    assert contents("one") == contents("two") and len(contents("one", f"*.{extension}")) == 3


def test_workers_give_the_same_bytes_and_a_kill_leaves_nothing_half_written(cli):
    for number in range(24):
        put(f"in/{number}.txt", "".join(LINES[: 12 + number]))
    options = ["label", "in", "--probabilities", "--out-dir"]
    cli(*options, "whole")
    job = psutil.Popen([sys.executable, "-m", "dialact", *options, "out", "--jobs", "2"], stderr=subprocess.DEVNULL)
    while len(list(Path("out").glob("*.csv"))) < 2 or not any(Path("out").glob(".dialact/.dialact-*")):
        assert job.poll() is None
        time.sleep(0.002)
    children = job.children()
    job.kill()
    job.wait()
    deadline = time.monotonic() + 60
    while any(map(alive, children)):
        assert time.monotonic() < deadline, "the workers outlived the job"
        time.sleep(0.01)

    left = contents("out", "*.csv")
    assert 2 <= len(left) < 24 and left.items() <= contents("whole").items()
    assert f"{len(left)} already done" in cli(*options, "out").err
    assert contents("out") == contents("whole")


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_stop_between_the_record_and_the_swap_keeps_the_old_output_replaceable(cli, lessons, monkeypatch):
    def stop_at_the_output(draft, target, swap=os.replace):
        if Path(target).suffix == ".csv":
            raise OSError(28, "No space left on device")
        swap(draft, target)

    cli("label", lessons, "--out-dir", "out")
    before = contents("out", "*.csv")
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", stop_at_the_output)
        assert "No space left" in cli("label", lessons, "--out-dir", "out", "--wide", code=1).err
    assert contents("out", "*.csv") == before
    assert "3 labelled." in cli("label", lessons, "--out-dir", "out", "--wide").err


def test_a_dask_cluster_gives_the_same_bytes_and_names_a_bad_file(cli, lessons, tmp_path):
    from distributed import LocalCluster

    put("in/bad.xlsx", "not a workbook")
    cli("label", lessons, "--out-dir", "here", code=2)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path / "dask"),
    ) as cluster:
        failure = cli("label", lessons, "--out-dir", "there", "--scheduler", cluster.scheduler_address, code=2).err
        assert cluster.scheduler.n_tasks == 4
    assert "bad.xlsx" in failure and contents("there") == contents("here")


def test_a_scheduler_that_does_not_answer_is_named(cli, lessons, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        failure = cli("label", lessons, "--out-dir", "out", "--scheduler", address, code=2).err
    assert f"No Dask scheduler answered at '{address}'" in failure


def test_a_missing_dask_names_its_install_command(cli, lessons, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    failure = cli("label", lessons, "--out-dir", "out", "--scheduler", "inproc://unused", code=2).err
    assert 'pip install ".[cluster]"' in failure
