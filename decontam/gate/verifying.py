"""Compare a release with its manifest and, if asked, audit it again."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from closedbook.errors import ClosedbookError
from closedbook.folder import REJECTED
from closedbook.jsonio import read_lines
from decontam.gate.manifest import CARD, MANIFEST, contents, file_hashes, hashed, read_manifest
from decontam.settings import CheckSettings


@dataclass
class Verification:
    """True if the release is sound."""

    folder: Path
    manifest: dict[str, Any] = field(repr=False)
    manifest_sha256: str
    """Publish it elsewhere: whoever can edit a release can edit its manifest too."""
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


def verify(
    folder: str | Path,
    *,
    audit: bool = False,
    evals: Sequence[str | Path] = (),
    check: CheckSettings | None = None,
) -> Verification:
    """Find the changed, missing and added files of a release.

    With `audit` or `evals`, also check its rows again under its own policy: against `evals`, or else
    the built-in sets that the manifest names, and with `check`, or else the manifest's settings.
    """
    folder = Path(folder)
    manifest = read_manifest(folder)
    listed, present = file_hashes(manifest), contents(folder)
    shared = [name for name in present if name in listed and (folder / name).is_file()]
    own, *files = hashed(folder, [MANIFEST, *shared])
    result = Verification(folder, manifest, own["sha256"])
    result.problems += [
        f"{file['path']} has changed" for file in files if file["sha256"] != listed[file["path"]]
    ]
    result.problems += [f"{name} is missing" for name in sorted(listed.keys() - {*shared})]
    result.problems += [f"{name} was added" for name in present if name not in listed]
    if result.ok and (audit or evals):
        _audit_again(result, evals or _built_in_sets(manifest), check or recorded_settings(manifest))
    return result


def recorded_settings(manifest: Mapping[str, Any]) -> CheckSettings:
    """Without the judge: a file from elsewhere must not decide where text and API keys are sent."""
    kept = ("semantic", "sensitivity", "embedding_model", "thorough")
    return CheckSettings(**{key: value for key, value in manifest["check"].items() if key in kept})


def _built_in_sets(manifest: Mapping[str, Any]) -> list[str]:
    from decontam.evalsets.registry import benchmarks

    known = benchmarks()
    for recorded in manifest["eval_sets"]:
        own = known.get(recorded["name"])
        if not own or recorded["origin"].get("file", own.name) != own.name:
            raise ClosedbookError(
                f"The release was checked against {recorded['name']}, which is not built in. "
                "Name its eval sets with -e."
            )
    return [recorded["name"] for recorded in manifest["eval_sets"]]


def _audit_again(result: Verification, evals: Sequence[str | Path], check: CheckSettings) -> None:
    from closedbook.reading import Reader
    from closedbook.runner import process
    from closedbook.sources import open_sources
    from decontam.checker import Checker
    from decontam.evalsets import load_eval_sets
    from decontam.gate.policy import Gate, read_allowed

    manifest, eval_sets = result.manifest, load_eval_sets(evals)
    names = {eval_set.sha256: eval_set.name for eval_set in eval_sets}
    for recorded in manifest["eval_sets"]:
        if recorded["sha256"] not in names:
            result.warnings.append(f"{recorded['name']}, as the manifest records it, was not in this audit.")
    if manifest["check"].get("judge") and not check.judge:
        result.warnings.append("The release was checked with a judge and this audit was not. Add --judge.")
    policy = manifest["policy"]
    allowed = read_allowed([entry | {"doc_id": None} for entry in policy["allowed"]])  # rows have moved up
    gate = Gate(Checker(eval_sets, check), policy["block"], allowed)
    sources = open_sources([result.folder / name for name in file_hashes(manifest) if name != CARD])
    with tempfile.TemporaryDirectory() as scratch:
        counts = process(Reader(sources, policy["fields"], whole_row=True), gate, Path(scratch), data=None)
        for row in read_lines(Path(scratch) / REJECTED) if counts.kept < counts.read else ():
            fault = f"holds {', '.join(row['items'])}" if "items" in row else "cannot be read"
            result.problems.append(f"{row['file']}, line {row['line']} {fault}")
    if counts.read != manifest["counts"]["kept"]:
        result.problems.append(f"it has {counts.read:,} rows, not {manifest['counts']['kept']:,}")
