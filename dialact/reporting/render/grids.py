"""The report's tables as text, the same in the terminal and on the page."""

import numpy as np
import pandas as pd

from dialact.display.grid import Grid
from dialact.display.text import UNDEFINED, count
from dialact.reporting.compute.findings import Findings
from dialact.reporting.compute.reliability import Reliability
from dialact.reporting.compute.sequences import AUDIT, HUMAN, MODEL, Pairs
from dialact.reporting.compute.shares import CORRECTED, EXACT, FEWEST_IN_GROUP, SETTLED, GroupComparison, Prevalence
from dialact.reporting.render.wording import SOURCES, percent, scored, span, telling
from dialact.stats.agreement import Coefficients


def shares(prevalence: Prevalence, title: str = "Share of turns") -> Grid:
    table = prevalence.table
    columns = {"raw": table["raw"].map(percent)} if table["raw"].notna().any() else {}
    if prevalence.status == CORRECTED:
        columns["corrected"] = table["estimate"].map(percent)
        columns["95% interval"] = pd.Series(map(span, table["low"], table["high"]))
    elif prevalence.status == SETTLED:
        columns["settled turns"] = table["estimate"].map(percent)
        columns["range over all"] = pd.Series(map(span, table["low"], table["high"]))
    else:
        columns["hand-coded" if prevalence.status == EXACT else "uncorrected"] = table["uncorrected"].map(percent)
    turns = (table["estimate"].fillna(table["uncorrected"]) * prevalence.turns).map("{:,.0f}".format)
    rows = [list(row) for row in zip(table.index, *columns.values(), turns, strict=True)]
    return Grid(title, ["code", *columns, "turns"], rows)


def group_shares(comparison: GroupComparison, most: int) -> list[Grid]:
    """A table for each group that can be estimated, and one that lists those that cannot."""
    known = [(name, group) for name, group in comparison.groups.items() if not group.note]
    grids = [shares(group, f"{comparison.by} = {name}: {_size(group)}") for name, group in known[:most]]
    if len(known) > most:
        grids.append(Grid("", [], [], _rest(len(known), most, "groups")))
    thin = [(name, group) for name, group in comparison.groups.items() if group.note]
    if thin:
        rows = [
            [name, _commonest(group.table["uncorrected"]), f"{group.turns:,}", str(group.audit)] for name, group in thin
        ]
        note = f"A group needs {FEWEST_IN_GROUP} audit rows of its own. {_rest(len(thin), most, 'groups')}"
        header = [comparison.by, "commonest codes, uncorrected", "turns", "audit rows"]
        grids.append(Grid("Groups with too few audit rows to correct", header, rows[:most], note, 2))
    return grids


def differences(report: Findings, most: int) -> list[Grid]:
    """Only those with an interval, the marked ones first: the others say no more than the groups' own tables."""
    if not report.comparison or (every := report.comparison.differences).empty:
        return []
    table = every.dropna(subset="low")
    shown = table.sort_values("marked", ascending=False, kind="stable").head(most).sort_index()
    rows = [
        [f"{first} − {second}", code, f"{100 * value:+z.1f}", span(low, high, "{:+z.1f}"), "*" * marked]
        for first, second, code, value, low, high, *_, marked in shown.itertuples(index=False)
    ]
    notes = [
        str(report.cluster),
        *[f"Paired differences are found within each {report.cluster.name}."] * bool(every["paired"].any()),
    ]
    if tests := int(every["p"].notna().sum()):
        notes.append(
            f"A star marks a difference at an error rate of 5% over all {count(tests, 'comparison')} together; each "
            "interval is for its own row alone."
        )
    notes += [f"Nothing is marked where {reason}." for reason in every["note"].unique() if reason]
    header = [report.comparison.by, "code", "points", "95% interval", ""]
    return [Grid("Differences between groups", header, rows, " ".join([*notes, _rest(len(table), most, "rows")]), 2)]


def rates(report: Findings, most: int) -> list[Grid]:
    if (table := report.rates) is None:
        return []
    per = table.columns[0]
    rows = [
        [
            row[per] if row["code"] == report.codes[0] else "",
            row["code"],
            f"{row['turns']:,}",
            f"{row['count']:,}",
            percent(row["estimate"]),
            span(row["low"], row["high"]),
        ]
        for row in table.head(most).to_dict("records")
    ]
    note = "The count is uncorrected. "
    if table["estimate"].isna().any():
        note += f"Estimates for the model's turns need an audit of {FEWEST_IN_GROUP} rows or more. "
    if settled := report.prevalence.status == SETTLED:
        note += "Estimates are of the settled turns; a range allows for the disputed ones. "
    header = [per, "code", "turns", "count", "estimate", "range" if settled else "95% interval"]
    return [Grid(f"Rates per {per}", header, rows, note + _rest(len(table), most, "rows", "rates.csv"), 2)]


def scores(report: Findings, reliability: Reliability) -> Grid:
    names, rows = ("kappa", "precision", "recall"), []
    for code, row in reliability.per_code.iterrows():
        cells = [scored(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in names]
        people = [_kappa(report.coders.per_code.get(str(code)))] if report.coders else []
        rows.append([str(code), f"{row['audit']:.0f}", *cells, *people])
    note = "n is the audit rows with the code; brackets hold 95% intervals."
    if any(UNDEFINED in row for row in rows):
        note += " A score is undefined where the code was given to none of the rows, or to all."
    header = ["code", "n", *names, *["coders' kappa"] * bool(report.coders)]
    return Grid(f"The model against {count(reliability.rows, 'audit row')}, weighted", header, rows, note)


def coders(report: Findings) -> list[Grid]:
    """The people's agreement by itself, for a report that has no scores of the model to set it beside."""
    if report.reliability or not report.coders:
        return []
    rows = [[code, _kappa(found)] for code, found in report.coders.per_code.items()]
    note = " ".join({f"Undefined: {found.reason}." for found in report.coders.per_code.values() if found.reason})
    return [Grid("Agreement between the coders", ["code", "kappa"], rows, note)]


def errors(reliability: Reliability, most: int) -> list[Grid]:
    table = reliability.errors.sort_values("error", ascending=False, kind="stable")
    rows = [
        [f"{by} = {group}", str(drawn), percent(error), span(low, high), "higher than the rest" * worse]
        if drawn >= FEWEST_IN_GROUP
        else [f"{by} = {group}", str(drawn), "", "too few audit rows", ""]
        for by, group, drawn, error, low, high, worse in table.head(most).itertuples(index=False)
    ]
    header = ["group", "audit rows", "error rate", "95% interval", ""]
    return [Grid("The model's errors by group", header, rows, _rest(len(table), most, "groups"))] if rows else []


def transitions(report: Findings, pairs: Pairs, most: int) -> Grid:
    """The marked transitions and then the commonest, by the best source at hand, with the others beside it."""
    shown = {source: found for source, found in telling(pairs).items() if source in (MODEL, HUMAN, AUDIT)}
    table = report.sequences.table
    table = table[table["scope"] == pairs.scope].set_index(["given", "following"])
    cells = {source: table[table["source"] == source] for source in shown}
    best = AUDIT if AUDIT in shown else HUMAN if HUMAN in shown and cells[HUMAN]["p"].notna().any() else pairs.main
    if best == MODEL:  # beside the model's shares, those of a few picked pairs would pass for the truth
        shown = {MODEL: shown[MODEL]}
    own = cells[best][cells[best]["marked"] | (cells[best]["count"] > 0)]
    own = own.assign(p=own["p"].where(own["marked"], 1)).sort_values(["p", "count"], ascending=[True, False]).head(most)
    columns = {source: cells[source]["probability"].reindex(own.index).map(percent) for source in shown}
    if best == AUDIT:
        columns["95% interval"] = pd.Series(map(span, own["low"], own["high"]))
    if cells[best]["p"].notna().any():
        columns[""] = own["marked"] * pd.Series(
            np.where(own["count"] > own["expected"], "* more", "* less"), own.index, dtype=object
        )
    rows = [[*codes, *row] for codes, *row in zip(own.index, *columns.values(), strict=True)]
    sizes = "; ".join(f"{SOURCES[source]}: {count(found.pairs, 'pair')}" for source, found in shown.items())
    note = f"{sizes[0].upper()}{sizes[1:]}."
    if (marked := int(cells[best]["marked"].sum())) > most:
        note += " " + _rest(marked, most, "marked transitions")
    kind = "Marked and commonest" if marked else "Commonest"
    return Grid(f"{kind} transitions: {pairs.scope}", ["given", "followed by", *columns], rows, note, 2)


def speakers(report: Findings, most: int) -> Grid:
    who, mix = report.speakers.who, report.speakers.codes
    rows = [
        [row["speaker"], _commonest(mix.iloc[place]), f"{row['coded']:,}", f"{row['turns']:,}"]
        + [percent(row[name]) for name in ("turn_share", "word_share")]
        for place, (_, row) in enumerate(who.head(most).iterrows())
    ]
    note = "A speaker is a name, in whichever dialogues it occurs; shares are of those dialogues' talk. "
    note += "" if report.named else "Speakers are numbered; --names names them. "
    kind = "commonest codes" if report.prevalence.hand_coded else "commonest codes, uncorrected"
    header = ["speaker", kind, "coded", "turns", "of turns", "of words"]
    return Grid("Speakers", header, rows, note + _rest(len(who), most, "speakers"), 2)


def _size(group: Prevalence) -> str:
    audit = f", {count(group.audit, 'audit row')}" * (not group.hand_coded)
    return f"{count(group.turns, 'turn')}, {count(group.dialogues, 'dialogue')}{audit}"


def _commonest(mix: pd.Series) -> str:
    # The left-to-right mark keeps a number out of the run of a code in Arabic or Hebrew.
    marked = mix[mix > 0].nlargest(2).rename(lambda code: code if code.isascii() else code + "\u200e")
    return ", ".join(f"{code} {share:.0%}" for code, share in marked.items())


def _kappa(found: Coefficients | None) -> str:
    return scored(found.cohen_kappa.value, found.cohen_kappa.low, found.cohen_kappa.high) if found else UNDEFINED


def _rest(total: int, most: int, things: str, file: str = "tables.xlsx") -> str:
    return f"This shows {most:,} of {total:,} {things}; -o {file} holds them all." if total > most else ""
