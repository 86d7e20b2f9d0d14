"""How far the estimate of a file's tokens is from a tokenizer's count.

`python -m benchmarks.token_estimates FOLDER...` prints the table of docs/prompt-files.md for the
files in those folders. With `--fit`, it prints weights for tokenizers.yaml instead. It needs Python
3.12, `ctok`, and `tiktoken` with its o200k_base vocabulary.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
import tiktoken
from scipy.optimize import nnls

from benchmarks.measure import print_table
from sim.scenario.files.counting import counted_by_ctok, tokenizers
from sim.scenario.files.estimate import PATTERNS, estimate, ingredients

KINDS = {"prose": (".md", ".rst"), "code": (".py", ".js"), "JSON": (".json",), "other": (".txt",)}
FILES_OF_A_KIND = 150
LEAST_CHARACTERS, MOST_CHARACTERS = 1000, 12_000


def texts(folders, kind):
    """A seeded sample of the files of one kind. JSON is put on one line, as a tool is."""
    paths = sorted(p for f in folders for p in Path(f).rglob("*") if p.suffix in KINDS[kind])
    random.Random(0).shuffle(paths)
    found = set()
    for path in paths:
        try:
            text = path.read_text("utf-8")
            text = json.dumps(json.loads(text), ensure_ascii=False) if kind == "JSON" else text
        except (OSError, ValueError):
            continue
        if len(text) >= LEAST_CHARACTERS and len(found) < FILES_OF_A_KIND:
            found.add(text[:MOST_CHARACTERS])
    return sorted(found)


def true_counts(sample, about):
    if "ctok" in about:
        return np.array([counted_by_ctok(text, about["ctok"]) for text in sample])
    return np.array([len(tiktoken.get_encoding("o200k_base").encode_ordinary(t)) for t in sample])


def fit(sample, about):
    """The weights, none negative, with the least squared relative error."""
    found = np.array([list(ingredients(text).values()) for text in sample])
    weights, _ = nnls(found / true_counts(sample, about)[:, None], np.ones(len(sample)))
    return {name: round(float(weight), 3) for name, weight in zip(PATTERNS, weights, strict=True)}


def errors(sample, about):
    true = true_counts(sample, about)
    ours = np.array([estimate(ingredients(text), about["weights"]) for text in sample]) / true - 1
    by_length = np.array([len(text) / 4 for text in sample]) / true - 1
    sizes = (*np.quantile(abs(ours), [0.5, 0.95, 1]), np.median(abs(by_length)))
    return [f"{ours.mean():+.1%}", *(f"{size:.1%}" for size in sizes)]


def main(arguments):
    samples = {kind: texts([a for a in arguments if a != "--fit"], kind) for kind in KINDS}
    if "--fit" in arguments:
        for name, about in tokenizers().items():
            print(name, json.dumps(fit([t for each in samples.values() for t in each], about)))
        return
    headers = ["tokenizer", "text", "files", "bias", "median", "p95", "worst", "characters / 4"]
    rows = [
        [name, kind, len(sample), *errors(sample, about)]
        for name, about in tokenizers().items()
        for kind, sample in samples.items()
        if sample
    ]
    print_table("Error of the estimate", headers, rows)
    totals = {
        kind: [true_counts(sample, about).sum() for about in tokenizers().values()]
        for kind, sample in samples.items()
        if sample
    }
    ratios = [[kind, *(f"{each / own[0]:.2f}" for each in own)] for kind, own in totals.items()]
    print_table("Tokens for the same text", ["text", *tokenizers()], ratios)


if __name__ == "__main__":
    main(sys.argv[1:])
