"""Distil a sentence transformer into one static vector for each word, in many languages.

Common words go through the model. The rest of its vocabulary is far too large for that, so those
vectors are predicted from the model's input embeddings by a linear map fitted on the common words.
"""

from typing import Any

import numpy as np

from closedbook.arrays import Array
from closedbook.characters import HAN, WORD
from closedbook.embedder import Embedder
from closedbook.progress import progress
from closedbook.text import Tokens, tokenize
from decontam.detect.lexicon import DIMENSIONS, IS_FOREIGN, IS_NUMBER, LONGEST_WORD, TERM
from decontam.detect.lookup import make_buckets, phrase_keys
from decontam.detect.rarity import LANGUAGES, token_weights

LEXICON_VERSION = 3
"""Raise it with any change to what `distil` returns. It takes a minute, so its cache outlives upgrades."""

_LEAST_WEIGHT = 3
_WORDS = {"en": 20_000, "zh": 10_000} | dict.fromkeys(("es", "fr", "de", "ru", "pt", "ja"), 5_000)
_WORDS_OTHERWISE = 2_000
_FITTING_PIECES = 4_000
_SAME_MEANING = 0.72
_TRANSLATION = 0.4
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_NUMBERS = (
    {word: value for value, word in enumerate(_COUNTING.split())}
    | {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
    | {"twice": 2, "double": 2, "half": 2, "triple": 3, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5}
    | {"thrice": 3, "doubled": 2, "tripled": 3, "quadruple": 4, "thirds": 3, "fourths": 4, "fifths": 5}
    | {"sixth": 6, "eighth": 8, "tenth": 10}
    | {"dozen": 12, "hundred": 100, "thousand": 1000}
)


def distil(embedder: Embedder) -> dict[str, Array]:
    words, vectors, english = word_vectors(embedder)
    return arrange(words, vectors, english)


def word_vectors(embedder: Embedder) -> tuple[list[str], Array, int]:
    """Words, their raw vectors, and how many at the start are English, commonest first."""
    import wordfreq

    pieces = _pieces(embedder.model.tokenizer)
    english = _by_key([*wordfreq.top_n_list("en", _WORDS["en"], "small"), *_NUMBERS])
    listed = [
        w
        for code in LANGUAGES[1:]
        for w in wordfreq.top_n_list(code, _WORDS.get(code, _WORDS_OTHERWISE), "small")
    ]
    known = _by_key(list(pieces))
    foreign = [word for key, word in known.items() if key not in english]
    fitting = foreign[:: max(len(foreign) // 3 // _FITTING_PIECES, 1)][:_FITTING_PIECES]
    spelt_out = [word for key, word in _by_key(listed).items() if key not in english and key not in known]
    words = [*english.values(), *fitting, *spelt_out]
    batches = []
    with progress("Preparing word vectors (once)", len(words), "words") as bar:
        for start in range(0, len(words), 2048):
            batches.append(embedder(words[start : start + 2048]))
            bar.update(len(batches[-1]))
    vectors = np.concatenate(batches)
    table = embedder.model[0].auto_model.get_input_embeddings().weight.detach().float().cpu().numpy()
    rows = [row for row, word in enumerate(words) if word in pieces]
    inputs = table[[pieces[words[row]] for row in rows]]
    centre, middle = inputs.mean(0), vectors[rows].mean(0)
    inputs = _unit(inputs - centre)
    mapping = np.linalg.solve(
        inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ (vectors[rows] - middle)
    )
    rest = sorted(set(foreign) - set(fitting))
    predicted = _unit(table[[pieces[word] for word in rest]] - centre) @ mapping.astype(np.float32) + middle
    return words + rest, np.concatenate([vectors, predicted]), len(english)


def arrange(words: list[str], raw: Array, english: int) -> dict[str, Array]:
    """Give each word a short vector, a concept (an English word that means the same) and a weight."""
    import faiss

    centre = raw[: 2 * english].mean(0)
    _, spread, axes = np.linalg.svd(raw[: 2 * english] - centre, full_matrices=False)
    # The first axes tell known words from unknown ones, and say little about meaning.
    basis = (axes / np.sqrt(spread)[:, None])[2 : 2 + DIMENSIONS].T
    vectors = np.zeros((len(words), DIMENSIONS), np.float32)
    vectors[:, : basis.shape[1]] = _unit(raw @ basis - centre @ basis)
    tokens = tokenize(words)
    keys = phrase_keys(tokens.hashes, tokens.bounds)
    weights = np.minimum(np.add.reduceat(token_weights(tokens), tokens.bounds[:-1]), 12)
    number_rows = [words.index(word) for word in _NUMBERS]
    concepts = keys.copy()
    concepts[number_rows] = tokenize([str(value) for value in _NUMBERS.values()]).hashes
    numeric = np.isin(np.arange(len(words)), number_rows)

    search = faiss.IndexFlatIP(DIMENSIONS)
    search.add(vectors[:english])
    cosines, nearest = search.search(vectors, 12)
    for row in np.flatnonzero(~numeric[:english]):
        alike = nearest[row, cosines[row] >= _SAME_MEANING]
        leaders = alike[(alike < row) & (concepts[alike] == keys[alike])]
        concepts[row] = keys[leaders[0] if len(leaders) else row]
    close = cosines >= np.where(numeric[nearest], _SAME_MEANING, _TRANSLATION)
    rows = english + np.flatnonzero(close[english:, 0])
    concepts[rows], numeric[rows] = concepts[nearest[rows, 0]], numeric[nearest[rows, 0]]
    weights[rows] = np.minimum(weights[rows], weights[nearest[rows, 0]] + 1)
    other = close & (concepts[nearest] != concepts[:, None]) & ~numeric[nearest] & ~numeric[:, None]
    seconds = np.where(other.any(1), concepts[nearest[np.arange(len(words)), other.argmax(1)]], concepts)
    # Function words go. Syntax words and the like, at exactly the least weight, stay as light terms.
    weights = np.where(
        numeric, 3, np.where(weights < _LEAST_WEIGHT, 0, np.where(weights > _LEAST_WEIGHT, weights, 1))
    )

    entries, order = np.zeros(len(words), TERM), np.argsort(keys)
    for name, values in (("spelling", keys), ("concept", concepts), ("second", seconds)):
        entries[name] = values >> np.uint64(32)
    entries["row"][order], entries["weight"] = np.arange(len(words)), weights
    entries["flags"] = IS_NUMBER * numeric + IS_FOREIGN * ~_mostly_english(words)
    rounded = np.rint(127 * vectors[order]).astype(np.int8)
    return {"keys": keys[order], "buckets": make_buckets(keys), "entries": entries[order], "vectors": rounded}


def _mostly_english(words: list[str]) -> Array:
    import wordfreq

    own, *others = (wordfreq.get_frequency_dict(code, "small") for code in LANGUAGES)
    return np.array(
        [(w := word.lower()) in own and all(own[w] > other.get(w, 0) for other in others) for word in words]
    )


def _pieces(tokenizer: Any) -> dict[str, int]:
    """The vocabulary's entries that start a word, or that are Chinese, with their ids."""
    vocabulary = sorted(tokenizer.get_vocab().items(), key=lambda entry: entry[1])
    marked = any(piece[0] in "▁Ġ" for piece, _ in vocabulary)
    pieces: dict[str, int] = {}
    for piece, number in vocabulary:
        word = tokenizer.convert_tokens_to_string([piece]).strip() if piece[0] == "Ġ" else piece.lstrip("▁")
        if (
            not marked or piece[0] in "▁Ġ" or "\u0e00" <= piece[0] <= "\u0eff" or piece[0] >= "\u3040"
        ) and word:
            pieces.setdefault(word, number)
    return pieces


def _by_key(words: list[str]) -> dict[int, str]:
    """Those that are one word to our tokeniser. Of several spellings, the first stands for all."""
    words = [word for word in words if word[0] not in "#[<" and not any(mark in word for mark in "'.")]
    tokens: Tokens = tokenize([*words, "end"])
    lengths, kinds = np.diff(tokens.bounds)[:-1], tokens.kinds[tokens.bounds[:-2]]
    han = np.diff(np.r_[0, np.cumsum(tokens.kinds == HAN)][tokens.bounds])[:-1]
    usable = ((lengths == 1) & (kinds == WORD)) | ((lengths == han) & (han > 0) & (han <= 2 * LONGEST_WORD))
    found: dict[int, str] = {}
    for key, word, good in zip(
        phrase_keys(tokens.hashes, tokens.bounds).tolist(), words, usable, strict=False
    ):
        if good:
            found.setdefault(key, word)
    return found


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)
