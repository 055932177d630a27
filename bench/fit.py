"""Fit the semantic detector's weights, and say how they do on documents that they were not fitted to.

    python -m bench.fit EXAM_FOLDER ORDINARY_TEXT [--write]

EXAM_FOLDER has corpus.jsonl.gz, labels.jsonl.gz and eval_sets/. ORDINARY_TEXT is taken to be clean.
"""

import argparse
import hashlib
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from closedbook.jsonio import fingerprint
from closedbook.reading import read_rows
from closedbook.text import tokenize
from decontam import Checker
from decontam.detect.evidence import FEATURES, KINDS
from decontam.detect.semantic import WEIGHTS
from decontam.evalsets import load_eval_sets
from decontam.items import EvalSet, Item

REWRITTEN = ("reworded", "ported", "translated")
# Each weight has a fixed sign, so that no quirk of the exam can make more overlap count as less.
AGAINST = {
    "numbers_missing",
    "numbers_added",
    "other_options",
    "tied",
    "mismatch",
    "formula",
    "quiz",
    "into_english",
}
# Set by judgement: the exam has too few such pairs to learn from.
FIXED = {"unasked": -4.0}
# The log odds at which each kind is reported, chosen on the folds for the allowed false alarms.
THRESHOLDS = {"problem": 0.85, "quiz": 1.1, "translation": 1.4, "program": 0.05}
# A positive example counts 4 times, but for these. Many quizzes say too little without their options.
EMPHASIS = {
    "edited": 0.1,
    "translated_into_english": 1,
    "translated_without_options": 0.3,
    "reworded_with_options": 2,
}
SHRINKAGE = 8.0
FOLDS = 4


def candidates(checker, texts):
    """Every pair that the detector weighs: features, and (document, item, kind, start, end)."""
    features, places = [], []
    for offset in range(0, len(texts), 200):
        batch = texts[offset : offset + 200]
        tokens = tokenize(batch)
        pairs = checker.semantic.pairs(batch, tokens)
        spans = np.array([tokens.span(a, b) for a, b in zip(pairs.start, pairs.stop, strict=True)])
        features.append(pairs.features)
        places.append(np.c_[pairs.document + offset, pairs.item, pairs.kind, spans.reshape(-1, 2)])
    return np.concatenate(features).astype(float), np.concatenate(places).astype(int)


def documents(exam, ordinary, items):
    """The exam, its rewritten quizzes in other forms, and the ordinary text."""
    texts = {row["id"]: row["text"] for row in read_rows(exam / "corpus.jsonl.gz")}
    labels = [label | {"text": texts[label["id"]]} for label in read_rows(exam / "labels.jsonl.gz")]

    def recast(label, kind, marker, ending=""):
        text, end = label["text"], label["text"].rfind(marker, label["start"], label["end"])
        changed = {"text": text[:end] + ending + text[label["end"] :], "end": end + len(ending)}
        return [label | changed | {"kind": kind}] * (end > 0)

    for label in [label for label in labels if label["leak"]]:
        choices = items[label["eval_set"], label["item_ids"][0]].choices
        if label["kind"] == "reworded_knowledge":
            options = "".join(f"\n{letter}. {text}" for letter, text in zip("ABCD", choices, strict=False))
            labels += recast(label, "reworded_unanswered", "\nAnswer")
            labels += recast(label, "reworded_with_options", "\nAnswer", options)
        elif label["kind"] == "translated" and choices:
            labels += recast(label, "translated_without_options", "\nA.")
    for row in read_rows(ordinary):
        labels.append(
            {"id": row["id"], "kind": f"ordinary {row.get('domain')}", "leak": False, "text": row["text"]}
        )
    return labels


def reversed_translations(labels, items):
    """The Chinese translations as an eval set, and their English originals as its leaks."""
    chinese, leaks = [], []
    for label in [label for label in labels if label["kind"] == "translated"]:
        question, *choices = re.split(r"\n[A-D]\. ?", label["text"][label["start"] : label["end"]].strip())
        if re.search("[一-鿿]", question):
            chinese.append(Item(label["item_ids"][0], question, tuple(choices)))
            original = items[label["eval_set"], label["item_ids"][0]]
            options = [f"{letter}. {text}" for letter, text in zip("ABCD", original.choices, strict=False)]
            for text in {original.question, "\n".join([original.question, *options])}:
                place = {"eval_set": "reversed", "text": text, "start": 0, "end": len(text)}
                leaks.append(label | place | {"kind": "translated_into_english"})
    return EvalSet("reversed", chinese, fingerprint([list(item) for item in chinese])), sorted(leaks, key=str)


def targets(labels, names, features, places):
    """For each pair: whether it names the planted item, whether it is a positive example, and its weight."""
    right, weight, best = np.zeros(len(places), bool), np.ones(len(places)), {}
    for n, (document, item, _, start, end) in enumerate(places.tolist()):
        label = labels[document]
        if label["kind"] == "ordinary math":  # it has true twins of benchmark items
            weight[n] = 0.1
        elif label["leak"] and start < label["end"] and end > label["start"]:
            right[n] = names[item][0] == label["eval_set"] and names[item][1] in label["item_ids"]
            weight[n] = 0.3 * (label["kind"].startswith(REWRITTEN) and not right[n])
            if right[n] and features[n, 0] >= features[best.get(document, n), 0]:
                best[document] = n
    positive = np.zeros(len(places), bool)
    for document, n in best.items():
        kind = labels[document]["kind"]
        positive[n], weight[n] = True, EMPHASIS.get(kind, 4 * kind.startswith(REWRITTEN))
    return right, positive, weight


def fit(features, positive, weight):
    """Logistic regression with fixed signs. Returns the weights on the features' own scale, then the bias."""
    fixed = np.array([FIXED.get(name, 0) for name in FEATURES])
    centre, scale = features.mean(0), features.std(0) + 0.05
    scaled, offset = np.c_[(features - centre) / scale, np.ones(len(features))], features @ fixed

    def loss(beta):
        odds, penalty = scaled @ beta + offset, SHRINKAGE * np.r_[beta[:-1], 0]
        value = weight @ (np.logaddexp(0, odds) - positive * odds) + penalty @ beta / 2
        return value, scaled.T @ (weight * (expit(odds) - positive)) + penalty

    signs = [(0, 0) if name in FIXED else (None, 0) if name in AGAINST else (0, None) for name in FEATURES]
    beta = minimize(loss, np.zeros(scaled.shape[1]), jac=True, bounds=[*signs, (None, None)]).x
    return np.r_[beta[:-1] / scale + fixed, beta[-1] - beta[:-1] @ (centre / scale)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exam", type=Path)
    parser.add_argument("ordinary", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    eval_sets = load_eval_sets([options.exam / "eval_sets"])
    items = {(eval_set.name, item.id): item for eval_set in eval_sets for item in eval_set.items}
    labels = documents(options.exam, options.ordinary, items)
    features, places = candidates(Checker(eval_sets), [label["text"] for label in labels])
    chinese, originals = reversed_translations(labels, items)
    more, own = candidates(Checker([chinese]), [label["text"] for label in originals])
    features, places = (
        np.r_[features, more],
        np.r_[places, own + np.array([len(labels), len(items), 0, 0, 0])],
    )
    labels, names = labels + originals, [*items, *((chinese.name, item.id) for item in chinese.items)]
    right, positive, weight = targets(labels, names, features, places)
    # All the rewrites of one item fall in one fold.
    keys = [label["item_ids"][0] if label["leak"] else label["id"] for label in labels]
    fold = np.array([hashlib.sha256(key.encode()).digest()[0] % FOLDS for key in keys])[places[:, 0]]
    margin, fitted = np.zeros(len(places)), {}
    for number, kind in enumerate(KINDS):
        for held in range(FOLDS + 1):  # the last round holds nothing back
            rows = (places[:, 2] == number) & (weight > 0) & (fold != held)
            beta = fit(features[rows], positive[rows], weight[rows])
            beta[-1] -= THRESHOLDS[kind]
            rows = (places[:, 2] == number) & (fold == held)
            margin[rows] = features[rows] @ beta[:-1] + beta[-1]
        fitted[kind] = {
            name: round(x, 2) for name, x in zip([*FEATURES, "bias"], beta, strict=True) if round(x, 2)
        }
    report(labels, places, right, margin)
    if options.write:
        WEIGHTS.write_text(json.dumps(fitted, indent=2) + "\n")


def report(labels, places, right, margin):
    best = np.full(len(labels), -np.inf)
    counted = right | ~np.array([label["leak"] for label in labels])[places[:, 0]]
    np.maximum.at(best, places[counted, 0], margin[counted])
    rows = defaultdict(list)
    for label, value in zip(labels, best, strict=True):
        if not label["leak"] or label["kind"].startswith(REWRITTEN):
            rows[label["kind"]].append(value)
    print(f"{'Flagged by this detector alone, held out':42}{'of':>6}{'low':>7}{'normal':>7}{'high':>7}")
    for kind, values in sorted(rows.items()):
        print(
            f"{kind:42}{len(values):6}"
            + "".join(f"{sum(np.array(values) > cut):7}" for cut in (1.5, 0, -1.5))
        )


if __name__ == "__main__":
    main()
