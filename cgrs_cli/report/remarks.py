"""What a reader should know beside the figures: how data was read, and what qualifies a verdict."""

from collections.abc import Iterator, Sequence

from cgrs_cli.report.results.measurements import Folder
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.results.variant import CHECKSUMS
from cgrs_cli.report.wording import settings_text

_DISCLAIMER = (
    "Verdicts on cgrs and grs are about our reconstruction of the method. No figure here is the "
    "paper's."
)
_PROVISIONAL = "Provisional verdicts rest on one split, so their intervals are too narrow."


def protocol(study: Study) -> str:
    shown = {k: v for k, v in study.protocol.items() if v is not None and k not in CHECKSUMS}
    return settings_text(shown)


def caveats(studies: Sequence[Study]) -> list[str]:
    found = []
    if any(study.named("cgrs") or study.named("grs") for study in studies):
        found.append(_DISCLAIMER)
    if reasons := dict.fromkeys(_why_provisional(study) for study in studies if study.provisional):
        found.append(" ".join([_PROVISIONAL, *reasons]))
    return found


def _why_provisional(study: Study) -> str:
    if not study.variant.one_split:
        return "Run with --set repeats=5 or more for firmer ones."
    if study.variant.test_file and not study.on_validation:
        return "With a test file, all repeats share that split."
    return "Under global-time, all repeats share that split, unless split.step moves the cut."


def notes(folders: Sequence[Folder], studies: Sequence[Study]) -> Iterator[str]:
    for data in (study.data for study in studies):
        if data.reading:
            yield f"{data.title}: {data.reading}" if folders[1:] else data.reading
        if dropped := [f"{why}: {count:,}" for why, count in data.dropped.items() if count]:
            yield f"Rows of {data.title} that were dropped or merged: {'; '.join(dropped)}."
    for study in studies:
        yield from study.notes
        if study.focus.reference and not study.asked_for:
            yield (
                f"{study.title} has no {study.focus.reference}, so its verdicts are about "
                f"{study.reference.title}."
            )
    for folder in folders:
        origin = f"{folder.manifest.config.get('name', '')}: " if len(folders) > 1 else ""
        yield from (origin + note for note in folder.manifest.notes)
