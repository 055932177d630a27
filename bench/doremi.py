"""DoReMi on a corpus with a `domain` column, plus a domain of noise and a repetitive one.

python -m bench.doremi CORPUS
"""

import random
import string
import sys
import tempfile
import time

import curate
from closedbook.reading import read_rows

rng, rows = random.Random(0), list(read_rows(sys.argv[1]))
for _ in range(2000):
    rows.append({"domain": "noise", "text": "".join(rng.choices(string.ascii_lowercase + " " * 5, k=2000))})
    rows.append({"domain": "repetitive", "text": "the cat sat on the mat and " * 75})
with tempfile.TemporaryDirectory() as folder:
    began, cpu = time.perf_counter(), time.process_time()
    summary = curate.mix(rows, folder, settings=curate.MixSettings(doremi=True))
    print(f"{time.perf_counter() - began:.0f} s, {time.process_time() - cpu:.0f} s of CPU time")
for domain, result in summary.details["domains"].items():
    print(f"{domain:12} {result['weight']:.3f}")
