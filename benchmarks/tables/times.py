"""Tables of time and memory."""

from cells import markdown
from commands import JOBS, WAYS
from protocol import recorded
from speed import MODELS


def speed() -> str:
    def row(work: str, run: dict) -> list[object]:
        seconds, peer = run["seconds"], run["peer_seconds"]
        return [work, f"{seconds:.3g}", run["peak_mb"], f"{peer:.3g}", f"{peer / seconds:.1f}×"]

    rows = (row(work, run) for work, run in recorded("speed").items())
    return markdown(["work", "seconds", "peak MB", "peer's seconds", "peer's time over ours"], rows)


def labelling() -> str:
    found = recorded("labelling")

    def cells(run: dict) -> list[object]:
        return [f"{run['seconds']:.3g} s, {run['peak_mb']} MB", f"{run['peer_seconds'] / run['seconds']:.1f}×"]

    rows = ([f"`{name}`", *cells(found[f"{name}; 500"]), *cells(found[f"{name}; 10000"])] for name in MODELS)
    return markdown(["model", "500 turns", "faster", "10,000 turns", "faster"], rows)


def commands(table: str) -> str:
    found, columns = recorded("commands"), [(size, way) for size in (10_000, 100_000) for way in WAYS]

    def cell(name: str, size: int, way: str) -> str:
        run = found.get(f"{table}; {name}; {way}; {size}")
        return f"{run['seconds']:.2f} / {run['cpu_seconds']:.2f} / {run['peak_mb']}" if run else ""

    rows = ([name, *(cell(name, *column) for column in columns)] for name, *_ in JOBS[table])
    return markdown(["job", *(f"{size:,} turns, {way.replace('python', 'Python')}" for size, way in columns)], rows)


def on_files() -> str:
    return commands("files")


def on_a_study() -> str:
    return commands("study")


def study() -> str:
    rows = (
        [work, f"{run['seconds']:.2f}", f"{run['seconds'] / run['peer_seconds']:.1f}×"]
        for work, run in recorded("study").items()
    )
    return markdown(["command", "seconds", "over `import typer`"], rows)


def large_files() -> str:
    found, sizes = recorded("batch"), (30_000, 300_000, 900_000)
    layouts = dict.fromkeys(key.rsplit(" ", 2)[0] for key in found if key.endswith(" cached"))
    rows = ([own, *(found.get(f"{own} {size} cached", {}).get("peak_mb", "") for size in sizes)] for own in layouts)
    return markdown(["peak memory, MB", *(f"{size:,} turns" for size in sizes)], rows)


def large_folders() -> str:
    found = recorded("batch")
    runs = {size: found[f"folder {size}"] for size in (10_000, 100_000, 1_000_000)}
    rows = ([f"{size:,}", f"{run['seconds']:.3g}", run["peak_mb"]] for size, run in runs.items())
    return markdown(["turns", "seconds", "peak memory, MB"], rows)


def asking_times() -> str:
    rows = (
        [f"`{command}`", f"{run['cpu_seconds']:.2f}", f"{run['cpu_seconds'] / run['peer_cpu_seconds']:.0f}"]
        for command, run in recorded("asking").items()
        if "cpu_seconds" in run
    )
    return markdown(["command", "CPU seconds", "times a bare `import typer`"], rows)


def sequence_times() -> str:
    runs = {method: recorded("sequence")[f"train {method}"] for method in ("crf", "lstm-crf")}
    rows = ([f"`{method}`", round(run["seconds"]), run["peak_mb"]] for method, run in runs.items())
    return markdown(["Method", "Seconds", "Peak MB"], rows)


def devices() -> str:
    def row(run: dict) -> list[object]:
        pairs = [("500", 1), ("10000", 1), ("macro_f1", 3)]
        both = (" / ".join(f"{run[f'{on} {name}']:.{digits}f}" for on in ("cpu", "cuda")) for name, digits in pairs)
        return [round(run["train"]), *both, f"{run['same codes']:.1%}"]

    header = ["model", "seconds to train", "to label 500 turns", "10,000 turns", "macro-F1", "same codes"]
    return markdown(header, ([f"`{name}`", *row(run)] for name, run in recorded("devices_cuda").items()))
