import re
import shlex
from pathlib import Path

import openpyxl
from conftest import read_csv

TUTORIAL = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL))


def fill_in(path, answers):
    """Code a workbook as the samples are coded. Ben slips on every fifth row."""
    book = openpyxl.load_workbook(path)
    cells = {column[0].value: column[1:] for column in book["Turns"].columns}
    for text, code in zip(cells["text"], cells["label"], strict=True):
        slips = "ben" in path.name and code.row % 5 == 0
        code.value = "making a claim" if slips else answers[text.value] or "none"
    book.save(path)


def test_its_commands_lead_to_an_audited_corpus(cli, samples):
    samples.drop(columns="label").to_csv("lessons.csv", index=False)
    Path("codebook.yaml").write_text(blocks("yaml"), encoding="utf-8")
    answers, filled = dict(zip(samples["text"], samples["label"], strict=True)), set()
    for line in blocks("sh").splitlines():
        _, *arguments = shlex.split(line)
        if arguments[0] == "review":
            assert "needs a terminal" in cli(*arguments, code=2).err
            continue
        cli(*arguments)
        for sheet in set(Path().glob("*.xlsx")) - filled:
            fill_in(sheet, answers)
            filled.add(sheet)

    audited = read_csv("audited.csv")
    students = audited[audited["role"] == "student"]
    assert (students["label"] != "").all()
    assert students["label_drawn"][students["label_source"] == "human"].value_counts().to_dict() == {
        "informative": 100,
        "audit": 80,
    }
    chances = students["label_chance"][students["label_drawn"] == "audit"].astype(float)
    assert round((1 / chances).sum()) == len(students) - 100
    assert "providing evidence" in Path("report.html").read_text(encoding="utf-8")
