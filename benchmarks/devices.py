"""Each kind of model on a GPU and on the same machine's CPU: whole-process times, scores, and how far the codes agree.

python benchmarks/devices.py CORPORA [--gpu mps]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from protocol import draw, load_split, record
from sklearn.metrics import f1_score
from speed import DIALACT, timed

TURNS = 10_000
MODELS = {
    "linear": ([], 30),
    "--encoder accurate": (["--encoder", "accurate"], 30),
    "--best": (["--best"], 150),
    "transformer": (["--method", "transformer"], 0.2),
    "lstm-crf": (["--method", "lstm-crf"], 150),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--gpu", default="cuda")
    parser.add_argument("--models", nargs="*", choices=[name.strip("-") for name in MODELS], help="default: all")
    args = parser.parse_args()
    train, test = (load_split(args.corpora, "teacher-7", split) for split in ("train", "test"))
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for count in (500, TURNS):
            test.head(count).drop(columns="label").to_csv(home / f"{count}.csv", index=False)
        for name, (options, shots) in MODELS.items():
            if args.models is not None and name.strip("-") not in args.models:
                continue
            draw(train, "teacher-7", shots, 0).to_csv(home / "train.csv", index=False)
            command = [DIALACT, "train", home / "train.csv", "--no-score", "--device", args.gpu, *options]
            figures, given = {"train": timed(command, home, 1)["seconds"]}, {}
            for device in ("cpu", args.gpu):
                for count in (500, TURNS):
                    output = home / f"{name} {device} {count}.csv"
                    command = [DIALACT, "label", home / f"{count}.csv", "--device", device, "-o", output]
                    figures[f"{device} {count}"] = timed(command, home, 1)["seconds"]
                given[device] = pd.read_csv(output, keep_default_na=False)["label"]
            truth = test["label"].head(TURNS)
            scored = (given["cpu"] != "") & (truth != "")
            figures["same codes"] = round(float((given["cpu"] == given[args.gpu])[scored].mean()), 4)
            for device, codes in given.items():
                figures[f"{device} macro_f1"] = round(f1_score(truth[scored], codes[scored], average="macro"), 4)
            record(f"devices_{args.gpu}", name, figures)


if __name__ == "__main__":
    main()
