"""`clean`, from data to a finished folder."""

from collections.abc import Sequence
from pathlib import Path

from closedbook.engines import Engine
from closedbook.folder import claim
from closedbook.journal import Counts
from closedbook.reading import Reader
from closedbook.runner import process
from closedbook.sources import Data, open_sources
from closedbook.summary import Summary
from curate.cleaning.step import LANGUAGE, MASKED, UNCHECKED, CleanStep
from curate.extraction import CORPUS_FORMATS
from curate.settings import CleanSettings
from curate.summaries import count_table, summarise, tagged


def clean(
    data: Data,
    out: str | Path,
    *,
    settings: CleanSettings | None = None,
    fields: Sequence[str] = (),
    engine: Engine = "local",
) -> Summary:
    """Reject junk, other languages and, if asked, poor or toxic text; mask personal data."""
    out, settings = Path(out), settings or CleanSettings()
    sources = open_sources(data, out=out, formats=CORPUS_FORMATS)
    step = CleanStep(settings)
    with claim(out, "clean", [source.path for source in sources]):
        counts = process(Reader(sources, fields), step, out, engine=engine, reuse=True)
        summary = _summary(out, counts, settings)
        summary.save()
    return summary


def _summary(out: Path, counts: Counts, settings: CleanSettings) -> Summary:
    summary = summarise("clean", out, counts, settings.model_dump(), counts.tags["edited"])
    languages, masked, unchecked = (tagged(counts, prefix) for prefix in (LANGUAGE, MASKED, UNCHECKED))
    summary.tables += [
        count_table("Masked", "Kind", masked, True),
        count_table("Kept", "Language", languages),
    ]
    summary.details |= {
        "languages": dict(languages),
        "masked": dict(masked),
        "toxicity_unchecked": dict(unchecked),
    }
    if unchecked:
        summary.warnings.append(
            f"{unchecked.total():,} documents ({', '.join(unchecked)}) are unchecked for toxicity: "
            "the model does not know their language. Name one that does in the settings."
        )
    if counts.rejected["language"] > 0.05 * counts.read:
        summary.warnings.append(
            f"{counts.rejected['language']:,} documents are not clearly in an accepted language "
            f"({', '.join(settings.languages)}). To keep others, name them with --language."
        )
    return summary
