"""Withdrawing a participant, and bundles."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from studies import LESSONS, coded, edit, fill_in, human, start

import dialact

PRIYA = LESSONS[LESSONS["speaker"] == "Priya"]["text"].tolist()
HER_OWN = [text for text in PRIYA if len(text) > 25]


def contents(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.fixture
def own_cache(home):
    """A withdrawal clears the cache, which other tests share."""
    shared = (home / "cache").resolve()
    (home / "cache").unlink()
    (home / "cache").mkdir()
    (shared / "encoders").mkdir(exist_ok=True)
    (home / "cache" / "encoders").symlink_to(shared / "encoders")


def test_a_withdrawal_leaves_no_trace(cli, home, own_cache):
    study = start(3)
    study.merge(fill_in(study.sample(90, scheme="move", strategy="random")[0], note="as Priya said"))
    (out,) = study.sample(200, scheme="prompt", strategy="random")
    study.train(score=False)
    study.label()
    study.export("copy.csv")
    edit("raw/comparing-fractions.txt", HER_OWN[0], HER_OWN[0] + " Um.")
    study.ingest("raw")
    before = human(study)
    assert "--yes" in cli("withdraw", "priya", "--study", "study", code=2).err and human(study) == before

    done = cli("withdraw", "priya", "--yes", "--study", "study", "--json").json()
    assert (done["turns"], done["models"]) == (len(PRIYA), ["move@1"])
    assert done["elsewhere"] == ["raw/comparing-fractions.txt", "copy.csv"]
    kept = b"".join(contents(path) for path in Path("study").rglob("*") if path.is_file())
    assert [text for text in ["Priya", "priya", *HER_OWN] if text.encode() in kept] == []
    assert not (home / "cache" / "embeddings.sqlite").exists() and not list(Path("study/models").glob("*/*/*"))
    assert "[withdrawn], start us off" in " ".join(study.export()["text"])
    assert human(study) == {
        text.replace("Priya", "[withdrawn]").replace(" Um.", ""): code
        for text, code in before.items()
        if text.removesuffix(" Um.") not in PRIYA
    }
    assert "was retired" in cli("report", "--study", "study").err
    assert "cannot be taken back" in cli("undo", "--study", "study", code=2).err

    assert not study.merge(fill_in(out)).refused
    assert not study.ingest("raw").update.corrected
    Path("raw/later.txt").write_text("Ms. Alder: Where is Priya today?\nJonah: At home.\n")
    study.ingest("raw/later.txt")
    assert b"Priya" not in Path("study/study.sqlite").read_bytes()


def test_a_sheet_from_before_a_withdrawal_does_not_bring_the_name_back(own_cache):
    study = start(1)
    Path("raw/comparing-fractions.txt").rename("raw/Priya.txt")
    study.ingest("raw")
    early, late = study.sample(40, scheme="move", strategy="random", coders=["Priya", "ben"], overlap=1)
    study.merge(fill_in(shutil.copy(early, "ann's.xlsx")))
    fill_in(shutil.copy(late, "ben's.xlsx"), note="as Priya said")
    assert "ann's.xlsx" in study.withdraw("Priya").elsewhere
    assert not study.merge("ben's.xlsx").refused and not study.status()["schemes"]["move"]["sheets_out"]
    assert set(study.export()["move_from_ben_note"]) == {"", "as [withdrawn] said"}
    assert "Priya" not in study.export().to_csv(header=False)
    study.merge(fill_in(early))
    assert study.status()["schemes"]["move"]["agreement"]["coders"] == ["Priya", "ben"]  # a namesake


def test_a_withdrawal_can_be_limited_to_some_dialogues(own_cache):
    study = start(1)
    for name in ("class5-a", "class6-a"):
        Path(f"raw/{name}.txt").write_text(f"Mr. Duffy: Anna, is {name} here?\nAnna: Yes, all of {name}.\nBen: No.\n")
    study.ingest("raw")
    assert study.withdraw("Anna", "class5*").turns == 1
    Path("raw/class5-b.txt").write_text("Mr. Duffy: What is a half?\nAnna: One of two.\nBen: Yes.\n")
    study.ingest("raw")
    turns = study.export()
    assert set(turns["dialogue"][(turns["speaker"] + turns["text"]).str.contains("Anna")]) == {"class6-a"}
    with pytest.raises(dialact.InputError, match="Did you mean 'Jonah'"):
        study.withdraw("Jona")


def test_a_renamed_speaker_is_withdrawn_under_both_names(own_cache):
    study = start(1)
    path = Path("raw/comparing-fractions.txt")
    path.write_text(path.read_text().replace("Priya:", "Preeya Nair:"))
    study.ingest(path)
    study.withdraw("Preeya Nair")
    assert not any(name in Path("study/study.sqlite").read_bytes() for name in (b"Priya", b"Preeya"))


def test_in_a_pseudonymised_study_the_real_name_will_do(own_cache):
    study = dialact.Study.init("study")
    LESSONS.head(78).to_csv("Priya.csv", index=False)
    study.ingest("Priya.csv", pseudonymise=True)
    withdrawn = study.withdraw("Priya")
    assert withdrawn.turns == len(PRIYA) and any("keys" in path for path in withdrawn.elsewhere)
    assert "Priya.csv" in withdrawn.elsewhere
    assert not study.ingest("Priya.csv").update.corrected


@pytest.fixture
def audited():
    study = coded(6)
    Path("facts.csv").write_text(
        "dialogue,condition,teacher\n"
        + "".join(
            f"{name},{'ab'[place % 2]},Zorbulon{place}\n" for place, name in enumerate(LESSONS["dialogue"].unique()[:6])
        )
    )
    study.ingest(metadata="facts.csv")
    study.train(score=False)
    study.label()
    sheets = study.sample(60, scheme="move", strategy="audit", coders=["Quill", "Rook"], overlap=0.5)
    study.merge([fill_in(path, note="a private remark") for path in sheets])
    return study


def test_a_bundle_checks_out_on_another_machine(cli, audited, tmp_path, monkeypatch, home):
    numbers = cli("report", "--study", "study", "--json").json()
    cli("bundle", "-o", "study.zip", "--study", "study")
    Path("study").rename("gone")
    (checked,) = cli("bundle", "--check", "study.zip", "--json").json()
    assert checked["passed"] and checked["agreement"] == 1 and checked["figures"] > 300 and checked["relabelled"] > 200
    with zipfile.ZipFile("study.zip") as bundle, zipfile.ZipFile("changed.zip", "w") as changed:
        assert json.loads(bundle.read("report.json"))["move"] == numbers
        for name in bundle.namelist():
            data = bundle.read(name)
            changed.writestr(
                name, data.replace(b",none,human,", b",making a claim,human,", 1) if name == "turns.csv" else data
            )
    assert "FAILED" in cli("bundle", "--check", "changed.zip", code=2).out
    assert "not a bundle" in cli("bundle", "--check", "all.csv", code=2).err


def test_a_bundle_without_speech_gives_the_same_numbers(cli, audited):
    numbers = cli("report", "--study", "study", "--by", "condition", "--json").json()
    cli("bundle", "-o", "numbers.zip", "--no-speech", "--by", "condition", "--study", "study")
    turns, kept = audited.export(), contents(Path("numbers.zip")).decode()
    private = {*turns["speaker"], *turns["dialogue"], *turns["text"][turns["text"].str.len() > 20]}
    assert [said for said in (*private, "Zorbulon", "Quill", "private remark") if said in kept] == []
    with zipfile.ZipFile("numbers.zip") as bundle:
        assert not [name for name in bundle.namelist() if name.endswith("safetensors")]
        found = json.loads(bundle.read("report.json"))["move"]
    assert [key for key in numbers if found[key] != numbers[key]] == []
    assert dialact.Study.check_bundle("numbers.zip")[0].passed


def test_a_model_of_the_same_name_outside_the_study_is_not_exported_in_its_place(cli, monkeypatch):
    study = coded()
    own = study.train(["move"], score=False)["move"].manifest.id
    dialact.train("all.csv", label_column="move", name="move", score=False)
    monkeypatch.chdir("study")
    cli("models", "export", "move", "-o", "../move.dialact")
    cli("models", "import", "../move.dialact", "--name", "copy")
    assert [cli("models", "show", name, "--json").json()["id"] for name in ("move", "copy")] == [own, own]
    assert "the model move from outside the study is used" in cli("label", "../all.csv", "--model", "move").err
