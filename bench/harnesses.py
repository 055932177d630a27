"""Check `rescore` against real runs of lm-evaluation-harness and Inspect on a small model.

python -m bench.harnesses LM_EVAL_PYTHON INSPECT_PYTHON FOLDER
"""

import json
import random
import subprocess
import sys
from pathlib import Path

import decontam
from decontam.settings import CheckSettings

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCENES = (
    "baker pantry loaves, sailor cabin ropes, potter kiln jugs, farmer barn goats, tailor drawer buttons,"
    " painter studio brushes, miner shed lamps, teacher classroom maps, cook larder onions, nurse ward "
    "pillows, smith forge hammers, florist window roses, jeweller safe rings, cobbler workshop boots, "
    "angler boat nets, clerk office stamps, drummer garage drums, gardener greenhouse ferns, grocer "
    "cellar melons, weaver attic looms, pilot hangar helmets, barber salon combs, chemist laboratory "
    "flasks, shepherd meadow lambs, librarian archive atlases, juggler tent hoops, plumber van pipes, "
    "beekeeper orchard hives, archer tower arrows, mason yard chisels, waiter kitchen trays, diver locker"
    " masks"
)
LM_EVAL_TASK = {
    "task": "sums",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "shuffled.jsonl"}},
    "test_split": "test",
    "output_type": "multiple_choice",
    "doc_to_text": "Question: {{question}}\nAnswer:",
    "doc_to_choice": "choices",
    "doc_to_target": "{{'ABCD'.index(answer)}}",
    "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}],
}
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import includes
from inspect_ai.solver import generate

def sample(row):
    options = ", ".join(row["choices"])
    right = row["choices"]["ABCD".index(row["answer"])]
    return Sample(input=f"{row['question']} Choose from {options}.", target=right)

@task
def sums():
    return Task(json_dataset("shuffled.jsonl", sample), solver=generate(), scorer=includes())
"""


def write_task(folder: Path) -> None:
    """Sums, a quarter of them leaked, which the harnesses see in another order and without ids."""
    rng = random.Random(0)
    items = []
    for number, (keeper, place, things) in enumerate(map(str.split, SCENES.split(", "))):
        first, second = rng.randint(2, 9), rng.randint(2, 9)
        choices = [f"{first + second + shift} {things}" for shift in rng.sample(range(4), 4)]
        question = f"A {keeper} keeps {first} {things} in the {place} and buys {second} more {things}. "
        question += f"How many {things} has the {keeper} in the {place} now?"
        answer = "ABCD"[choices.index(f"{first + second} {things}")]
        items.append({"id": f"q{number}", "question": question, "choices": choices, "answer": answer})
    rows = {
        "sums": items,
        "shuffled": [{k: v for k, v in item.items() if k != "id"} for item in rng.sample(items, len(items))],
        "train": [{"text": "\n".join([item["question"], *item["choices"]])} for item in items[::4]],
    }
    for name, lines in rows.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (folder / "sums.yaml").write_text(json.dumps(LM_EVAL_TASK))
    (folder / "sums_task.py").write_text(INSPECT_TASK)


def lm_eval(python: str, folder: Path, out: str, *options: str) -> dict[str, float]:
    command = [python, "-m", "lm_eval", "--model", "hf", "--model_args", f"pretrained={MODEL},dtype=float32"]
    command += ["--device", "cpu", "--include_path", ".", "--tasks", "sums", "--log_samples"]
    subprocess.run([*command, "--output_path", out, *options], cwd=folder, check=True, stdout=sys.stderr)
    totals = json.loads(next((folder / out).rglob("results_*.json")).read_text())["results"]["sums"]
    return {metric: totals[f"{metric},none"] for metric in ("acc", "acc_norm")}


def inspect(python: str, folder: Path) -> float:
    program = [python, "-m", "inspect_ai._cli.main"]
    command = [*program, "eval", "sums_task.py", "--model", f"hf/{MODEL}", "-M", "device=cpu"]
    command += ["-M", "dtype=float32", "-M", "batch_size=32"]
    command += ["--epochs", "2", "--max-tokens", "24", "--log-dir", "inspect", "--display", "none"]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    dump = [*program, "log", "dump", "--header-only", str(next((folder / "inspect").glob("*.eval")))]
    header = json.loads(subprocess.run(dump, check=True, capture_output=True).stdout)
    return header["results"]["scores"][0]["metrics"]["accuracy"]["value"]


def main(lm_eval_python: str, inspect_python: str, place: str) -> None:
    folder = Path(place).resolve()
    folder.mkdir(parents=True)
    write_task(folder)
    audit, check = folder / "audit", CheckSettings(semantic=False)
    decontam.audit(folder / "train.jsonl", audit, evals=[folder / "sums.jsonl"], check=check)
    whole = lm_eval(lm_eval_python, folder, "all")
    scores = decontam.rescore(folder / "all", folder / "scores", audit=audit).scores
    clean = lm_eval(lm_eval_python, folder, "clean", "--samples", "scores/clean/samples.json")
    pairs = [(f"lm-eval {s.metric}, all", s.all, whole[s.metric]) for s in scores]
    pairs += [(f"lm-eval {s.metric}, clean", s.clean, clean[s.metric]) for s in scores]
    theirs = inspect(inspect_python, folder)
    pairs += [("Inspect, all", decontam.rescore(folder / "inspect", audit=audit).scores[0].all, theirs)]
    for name, ours, expected in pairs:
        print(f"{name:26} n={ours.n}  closedbook {ours.score:.6f}  harness {expected:.6f}")
    sys.exit(any(abs(ours.score - expected) > 1e-9 for _, ours, expected in pairs))


if __name__ == "__main__":
    main(*sys.argv[1:])
