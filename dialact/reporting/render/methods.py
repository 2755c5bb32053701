"""A methods section to start a paper from, filled from the table and from the manifest of the model."""

import re
from dataclasses import dataclass
from pathlib import Path

from dialact import __version__
from dialact.display.text import count
from dialact.reporting.compute.findings import Findings
from dialact.reporting.compute.sequences import AUDIT, HUMAN, MODEL
from dialact.reporting.compute.shares import CORRECTED
from dialact.reporting.render import wording
from dialact.stats.inference.differences import FEWEST_UNITS
from dialact.store.manifest import Manifest

_REFERENCES = {
    "Bakeman & Quera, 2011": "Bakeman, R., & Quera, V. (2011). Sequential analysis and observational methods for the "
    "behavioral sciences. Cambridge University Press.",
    "Bell & McCaffrey, 2002": "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology, 28(2), 169–181.",
    "Breidt & Opsomer, 2017": "Breidt, F. J., & Opsomer, J. D. (2017). Model-assisted survey estimation with modern "
    "prediction techniques. Statistical Science, 32(2), 190–205.",
    "Fisch et al., 2024": "Fisch, A., Maynez, J., Hofer, R. A., Dhingra, B., Globerson, A., & Cohen, W. W. (2024). "
    "Stratified prediction-powered inference for effective hybrid evaluation of language models. Advances in Neural "
    "Information Processing Systems, 37.",
    "Korn & Graubard, 1998": "Korn, E. L., & Graubard, B. I. (1998). Confidence intervals for proportions with small "
    "expected number of positive counts estimated from survey data. Survey Methodology, 24(2), 193–201.",
    "Kumaran et al., 2023": "Kumaran, V., Rowe, J., Mott, B., Chaturvedi, S., & Lester, J. (2023). Improving classroom "
    "dialogue act recognition from limited labeled data with self-supervised contrastive learning classifiers. "
    "Findings of the Association for Computational Linguistics: ACL 2023.",
    "Meng et al., 2018": "Meng, Y., Rumshisky, A., Sullivan, F., & Keith, K. (2018). Automatic labeling of "
    "problem-solving dialogues for computational microgenetic learning analytics. LREC.",
}
_METHODS = {
    "linear": "a linear classifier on sentence embeddings and turn structure",
    "sscon": "a self-supervised contrastive classifier, SSCon (Kumaran et al., 2023)",
    "crf": "a conditional random field (Meng et al., 2018)",
    "lstm-crf": "an LSTM-CRF (Meng et al., 2018)",
    "transformer": "a fine-tuned transformer",
}


@dataclass(frozen=True)
class Methods:
    paragraphs: list[str]
    references: list[str]

    @property
    def text(self) -> str:
        return "\n\n".join([*self.paragraphs, *self.references])


def methods(report: Findings) -> Methods:
    scheme = f"The scheme has {count(len(report.codes), 'code')}. The corpus has {wording.corpus_summary(report)}"
    parts = [
        [scheme, *(_model(name, manifest) for name, manifest in report.models.items()), _unnamed_model(report)],
        [_shares(report), *report.caveats, wording.reliability_summary(report), _coders(report)],
        [_groups(report), _rates(report), _sequences(report)],
        [_uncorrected(report), f"The analysis was made with dialact {__version__}."],
    ]
    paragraphs = [" ".join(filter(None, sentences)) for sentences in parts if any(sentences)]
    cites = re.sub(r" \((\d{4})\)", r", \1", " ".join(paragraphs))
    return Methods(paragraphs, [full for cited, full in _REFERENCES.items() if cited in cites])


def _model(name: str, manifest: Manifest | None) -> str:
    if manifest is None:
        return f"Predictions came from the model {name}, whose record is not on this machine."
    data, scores = manifest.data, manifest.scores
    encoders, teachers = (
        " and ".join(map(_encoder, some)) for some in (manifest.encoders, manifest.details.get("taught_by", ()))
    )
    versions = ", ".join(f"{library} {version}" for library, version in manifest.libraries.items())
    text = (
        f"Predictions came from the model {name}: {_METHODS.get(manifest.method, f'the method {manifest.method}')}"
        f"{f', with the encoder {encoders}' * bool(encoders)}"
        f"{f', taught on the uncoded turns by a linear classifier on {teachers}' * bool(teachers)}. It learnt from "
        f"{count(sum(data['examples'].values()), 'hand-coded example')}"
        f"{f' (up to {manifest.shots} of each code)' * bool(manifest.shots)} in a corpus of "
        f"{count(data['turns'], 'turn')} and {count(data['dialogues'], 'dialogue')}, with seed {manifest.seed} "
        f"({versions})."
    )
    if scores and None not in (scores["macro_f1"], scores["kappa"]):
        text += (
            f" In training it scored macro-F1 {scores['macro_f1']:.2f} and kappa {scores['kappa']:.2f} on "
            f"{scores['scored_on']}."
        )
    return text


def _encoder(encoder: dict) -> str:
    """A local encoder goes by its folder's name: the rest of its path is the user's own business."""
    path = Path(encoder["model"])
    revision = f" (revision {encoder['revision'][:7]})" if encoder.get("revision") else ""
    return (path.name if path.is_absolute() else encoder["model"]) + revision


def _unnamed_model(report: Findings) -> str:
    unnamed = not report.models and report.prevalence.table["raw"].notna().any()
    return "The table does not say which model made its predictions." * bool(unnamed)


def _shares(report: Findings) -> str:
    found = report.prevalence
    if found.hand_coded:
        return wording.hand_coded_note(report)
    if found.status != CORRECTED:
        return "No audit was coded, so the shares are uncorrected and carry the model's bias."
    chances = "equal chances" if report.equal_chances else "unequal chances (each row weighs the inverse of its own)"
    guessed = "by the model's probabilities, recalibrated on the audit with each row left out of its own fit"
    return (
        f"An audit of {count(found.audit, 'turn')} was drawn at random with {chances} and coded by hand. Turns that "
        "were hand-coded before it were counted as they are. The rest were counted "
        f"{guessed if report.recalibrated else 'by strata'}, and the audit's weighted errors corrected the sum in each "
        "stratum: a model-assisted difference estimator (Breidt & Opsomer, 2017), akin to stratified "
        "prediction-powered inference (Fisch et al., 2024). The 95% intervals are score intervals for this corpus."
    )


def _coders(report: Findings) -> str:
    if not report.coders:
        return ""
    return f"The coders' intervals take {'dialogues' if report.coders.dialogues else 'turns'} as the units."


def _groups(report: Findings) -> str:
    if not report.comparison or (table := report.comparison.differences).empty:
        return ""
    own, unit = ", each from its own audit rows" * (report.prevalence.status == CORRECTED), report.cluster.name
    text = (
        f"Shares were also found for the groups by {report.comparison.by}{own}. The unit of comparison was the {unit} "
        f"({report.cluster.unit.max() + 1:,} in all): intervals and t-tests for the differences are cluster-robust, "
        "with the bias-reduced variance of Bell & McCaffrey (2002)."
    )
    if table["paired"].any():
        text += f" Groups that share their units were compared within each {unit}."
    if tests := int(table["p"].notna().sum()):
        text += (
            f" Differences were marked at a family-wise error rate of 5%, by Bonferroni's correction for "
            f"{count(tests, 'comparison')}; the intervals are not adjusted for their number."
        )
    return text + " Groups with fewer than four units were not tested." * bool((table["units"] < FEWEST_UNITS).any())


def _rates(report: Findings) -> str:
    if report.rates is None or report.prevalence.status != CORRECTED or report.rates["estimate"].isna().any():
        return ""
    return (
        f"Rates for each {report.rates.columns[0]} sum its hand codes and the recalibrated probabilities of its other "
        "turns, with a random shift of the log-odds for each unit. They are drawn towards the corpus's shares."
    )


def _sequences(report: Findings) -> str:
    if not (scopes := report.sequences.scopes):
        return ""
    table, across = report.sequences.table, f" from {report.scheme} to {report.to_scheme}"
    tested = table[table["p"].notna()]
    text = (
        f"Transitions{across * (report.scheme != report.to_scheme)} were counted at lag {report.sequences.lag} within "
        "dialogues, stepping over speakers whom no code covers, and described by adjusted residuals (Bakeman & Quera, "
        "2011)."
    )
    if audit := scopes[0].sources.get(AUDIT):
        text += (
            f" An audit of {count(audit.pairs, 'pair')} of turns corrected their probabilities by a difference "
            "estimator. Intervals and tests are for this corpus, on effective sample sizes (Korn & Graubard, 1998)."
        )
    if (tested["source"] == HUMAN).any():
        text += (
            " Transitions in dialogues that were hand-coded whole had to pass both a binomial test and a t-test "
            f"against each dialogue's own shares, with the {report.sequences.unit} as the unit."
        )
    if len(tested):
        text += (
            " Transitions were marked at a family-wise error rate of 5%, by Bonferroni's correction for "
            f"{count(len(tested), 'test')}."
        )
    return text


def _uncorrected(report: Findings) -> str:
    parts = ["the coders' own errors, since hand-given codes were taken as true"]
    if report.disputed:
        parts.append("the leaving out of turns on which the coders disagree")
    if not report.prevalence.hand_coded:
        parts.append("the model's codes in the timelines and in the speakers' tables")
    if any(MODEL in pairs.sources for pairs in report.sequences.scopes):
        parts.append("the transitions between the model's own codes, which were not tested")
    if report.comparison and any(group.note for group in report.comparison.groups.values()):
        parts.append("the shares of groups with too few audit rows")
    return f"Not corrected were: {'; '.join(parts)}."
