"""Scoring a corpus. Scores are stored by the text's content, so none is ever paid for twice."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from closedbook.arrays import Array
from closedbook.engines import Engine
from closedbook.jsonio import fingerprint, key_of
from closedbook.progress import progress
from closedbook.reading import Reader
from synth.scorers import Deliver, Marks, Passage, Scorer

RECORD = np.dtype([("key", "<u8"), ("mean", "<f4"), ("lowest", "<f4"), ("windows", "<u4")])
_FORMAT = 1


def score(
    reader: Reader, scorer: Scorer, keys: Array, folder: Path, engine: Engine
) -> tuple[Array, Counter[str], int]:
    """A RECORD for each key, with NaN where scoring failed; the causes; and how many were scored anew."""
    path = folder / f"v{_FORMAT}-{fingerprint(scorer.identity())[:16]}.scores"
    folder.mkdir(exist_ok=True)
    failures: Counter[str] = Counter()
    with path.open("ab", buffering=0) as store:
        store.truncate(store.tell() - store.tell() % RECORD.itemsize)  # a kill may have torn the last one
        missing = set(keys[np.isnan(_look_up(path, keys)["mean"])].tolist())
        wanted = len(missing)

        def deliver(passage: Passage, marks: Marks) -> None:
            if isinstance(marks, str):
                failures[marks] += 1
            else:
                store.write(
                    np.array((key_of(*passage), np.mean(marks), min(marks), len(marks)), RECORD).tobytes()
                )
            bar.update()

        if missing:
            with progress(f"score with {scorer.settings.name}", wanted, "texts") as bar:
                scorer.mark(_passages(reader, scorer, missing, deliver), deliver, engine)
    return _look_up(path, keys), failures, wanted - failures.total()


def _look_up(path: Path, keys: Array) -> Array:
    stored = np.fromfile(path, RECORD)
    stored = np.append(stored[np.argsort(stored["key"])], np.array((0, np.nan, np.nan, 0), RECORD))
    places = np.searchsorted(stored["key"][:-1], keys)
    return np.asarray(stored[np.where(stored["key"][places] == keys, places, -1)])


def _passages(reader: Reader, scorer: Scorer, missing: set[int], deliver: Deliver) -> Iterator[Passage]:
    for document in reader.documents():
        passage = Passage.of(document, scorer.settings.prompt_field)
        if (key := key_of(*passage)) in missing:
            missing.remove(key)
            if passage.text.strip():
                yield passage
            else:
                deliver(passage, "the text is empty")
