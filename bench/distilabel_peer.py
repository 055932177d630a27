"""distilabel on the same prompts. `peers.py` runs this with the peer's Python."""

import json
import sys
from itertools import islice
from pathlib import Path

from distilabel.models import OpenAILLM
from distilabel.pipeline import Pipeline
from distilabel.steps import LoadDataFromDicts
from distilabel.steps.tasks import TextGeneration

if __name__ == "__main__":
    url, rows, n, concurrency, scratch = sys.argv[1:]
    with Path(rows).open() as file:
        data = [{"instruction": json.loads(line)["prompt"]} for line in islice(file, int(n))]
    with Pipeline(name="bench", cache_dir=scratch) as pipeline:
        model = OpenAILLM(model="m", base_url=url, api_key="none")
        load = LoadDataFromDicts(data=data, batch_size=int(concurrency))
        load >> TextGeneration(llm=model, input_batch_size=int(concurrency))
    pipeline.run(use_cache=False)
