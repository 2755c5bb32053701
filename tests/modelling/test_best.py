"""`train --best`. Its limits are scaled down to the sample lessons, and its pace is given, so that no test is timed."""

import re
import time

import pytest
from conftest import SAMPLES
from trained import SESSION, lessons, put, with_teachers

import dialact
from dialact.formats.opening import open_coding
from dialact.methods.linear.method import LinearSettings
from dialact.methods.transformer.network import _shares_left
from dialact.modelling import best
from dialact.modelling.examples import find_examples
from dialact.modelling.fitting import Recipe


@pytest.fixture
def pace(monkeypatch):
    def of(reading, step):
        monkeypatch.setattr(best._Planner, "_reading", lambda self: reading)
        monkeypatch.setattr(best._Planner, "_step", lambda self: step)

    monkeypatch.setattr(best, "_LEAST_TAUGHT", 50)
    monkeypatch.setattr(best, "_LEAST_SHOWN", 100)
    return of


def partly_coded():
    turns = lessons(0, 3)
    return turns.assign(label=turns["label"].where(turns.index % 5 < 2, ""))


def test_it_measures_the_machine_teaches_a_network_and_says_why(cli, pace):
    done = cli("train", put("in.csv", partly_coded()), "--best", "--no-score", "--json")
    manifest = done.json()
    assert manifest["method"] == "distilled" and manifest["derived_from_corpus"]
    assert manifest["details"]["best"] in done.err and "This should take about" in done.err
    assert f"on {manifest['details']['taught_turns']} uncoded turns" in done.err
    assert cli("label", SESSION).table()["label_predicted"].nunique() > 2


@pytest.mark.parametrize(
    ("reading", "step", "codes", "method", "encoder", "why"),
    [
        (100, 0.01, 15_000, "linear", "fast", "on this machine the accurate encoder needs"),
        (0.01, 100, 15_000, "linear", "accurate", "on this machine teaching a network needs"),
        (0.01, 4, 20, "transformer", "fast", "need no teacher"),
    ],
)
def test_the_plan_follows_the_codes_and_the_machine(pace, monkeypatch, reading, step, codes, method, encoder, why):
    pace(reading, step)
    monkeypatch.setattr(best, "_CODES_WITHOUT_TEACHER", codes)
    manifest = dialact.fit(partly_coded(), best=True, score=False).manifest
    assert (manifest.method, manifest.settings["encoder"]) == (method, encoder) and why in manifest.details["best"]


@pytest.mark.parametrize(("reading", "step"), [(10, 0.01), (0.01, 20), (2, 20), (5, 0.01)])
def test_the_minutes_that_it_asks_for_are_just_enough(pace, reading, step):
    pace(reading, step)
    task = find_examples(open_coding(partly_coded(), dialact.ReadOptions())).task(None, 0)
    default = Recipe("linear", LinearSettings())

    def reason(minutes):
        return best.plan_best(default, task, time.monotonic() + 60 * minutes, 0, 5).reason

    minutes = 1
    while asked := re.search(r"(\w+) needs about (\d+) minutes? more", reason(minutes)):
        minutes += int(asked[2])
        assert asked[1] + " needs" in reason(minutes - 1) and asked[1] + " needs" not in reason(minutes)
    assert minutes > 1 and "distilled" in reason(minutes)


def test_without_uncoded_turns_its_scores_are_those_of_the_method_it_chose(pace):
    pace(0.01, 0.01)
    turns = lessons(0, 2)
    chosen, named = dialact.fit(turns, best=True), dialact.fit(turns, settings={"encoder": "accurate"})
    assert "and there are 0" in chosen.manifest.details["best"]
    assert chosen.manifest.scores["macro_f1"] == named.manifest.scores["macro_f1"]


def test_a_limit_that_has_passed_leaves_the_default_and_one_fold(cli):
    manifest = cli("train", SAMPLES / "transcripts.csv", "--best", "--max-minutes", 0.0001, "--json").json()
    assert manifest["settings"]["encoder"] == "fast" and "1 of 5 folds" in manifest["scores"]["scored_on"]
    assert [*_shares_left(100, deadline=0)] == [1]


def test_a_study_shares_the_time_and_keeps_its_rounds_comparable(pace):
    pace(5, 100)  # one scheme could be read in 20 minutes, but not in half of them
    study = dialact.Study.init("study")
    study.ingest(put("in.csv", with_teachers(lessons(0, 4)).rename(columns={"label": "student_move"})))
    models = study.train(best=True)
    assert [model.manifest.settings["encoder"] for model in models.values()] == ["fast", "fast"]
    assert not any(scheme["rounds"] for scheme in study.status()["schemes"].values())


def test_plain_train_points_to_it_and_clashing_options_are_refused(cli):
    path = SAMPLES / "transcripts.csv"
    assert "add --best" in cli("train", path, "--no-score").out
    assert "either --best or --method" in cli("train", path, "--best", "--method", "crf", code=2).err
    assert "either --best or --encoder" in cli("train", path, "--best", "--encoder", "fast", code=2).err
    assert "Add --best" in cli("train", path, "--max-minutes", 5, code=2).err
    assert "either --best or --validation" in cli("train", path, "--best", "--validation", path, code=2).err
    for minutes in (0, "inf"):
        assert "above 0" in cli("train", path, "--best", "--max-minutes", minutes, code=2).err
