"""How to clean, deduplicate and mix. Light to import, so that a recipe can embed these models."""

# pydantic copies mutable defaults.
# ruff: noqa: RUF012

import re
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from closedbook.strict import Strict

Share = Annotated[float, Field(ge=0, le=1)]


def _switched(value: Any) -> Any:
    return {} if value is True else None if value is False else value


class Limits(Strict):
    """The threshold of each built-in rule. None turns a rule off."""

    min_length: int | None = 50
    """Characters, without the white space around them."""
    max_length: int | None = None
    max_garbled: Share | None = 0.004
    """Wrongly decoded, replacement and control characters, per character."""
    max_rare_chinese: Share | None = 0.3
    """The share of Chinese characters that are not among the 3,755 common ones."""
    max_markup: Share | None = 0.4
    """The share of characters in HTML tags, entities and wiki templates."""
    max_symbols: float | None = 0.5
    """Symbols per word. Ordinary punctuation and Markdown's marks are not symbols."""
    max_spam: Share | None = 0.05
    """The share of words in spam phrases, once three different ones occur, or two with exclamations."""
    max_navigation: Share | None = 0.25
    """The share of words in phrases of menus and footers, once four different ones occur."""
    max_loop: float | None = 8
    """How many times in a row a passage may occur."""
    max_repeated_lines: Share | None = 0.4
    """The share of characters in lines that occurred shortly before."""
    max_repeated_ngrams: Share | None = 0.5
    """The share of words in runs of eight that occurred shortly before."""
    max_repeated_word: Share | None = 0.2
    """The share of words taken by the commonest one that is not a stop word."""
    max_repeated_phrase: Share | None = 0.2
    """The same for the commonest pair of words."""
    max_short_lines: Share | None = 0.85
    """The share of words in unpunctuated lines of up to four words, other than list items and headings."""
    min_punctuation: Share | None = 0.004
    """Punctuation marks other than commas, per word."""
    min_stop_words: Share | None = 0.04
    """The share of stop words, in English and Chinese."""


class KeywordRule(Strict):
    """Reject a document whose prose holds several of these words or phrases."""

    name: str = "keywords"
    words: list[str] = Field(min_length=2)
    at_least: int = Field(default=2, ge=2)
    """How many different ones must occur. One keyword never drops a document."""

    @model_validator(mode="after")
    def _can_fire(self) -> "KeywordRule":
        if self.at_least > len(self.words):
            raise ValueError("at_least is more than the number of words")
        return self


class MetadataRule(Strict):
    """Reject a row by one of its columns, named like `votes` or `meta.licence`."""

    field: str
    min: float | None = None
    max: float | None = None
    allow: list[str | int | bool] | None = None
    deny: list[str | int | bool] = []
    required: bool = True
    """Whether a row without the column is rejected."""


class QualitySettings(Strict):
    model: str
    """A file written by `train_quality`, or any Hugging Face sequence classifier."""
    min_score: float | None = None
    """0.5 for a probability. A model with one output has its own scale, and needs this set."""
    label: str | None = None
    """The label of good text, for a model with several."""


class ToxicitySettings(Strict):
    model: str = "unitary/toxic-bert"
    languages: list[str] = ["en"]
    """Those that the model knows. Other text is kept and reported as unchecked."""
    thresholds: dict[str, Share] = {}
    """The highest score allowed, by category. `default` stands for every other, and is 0.5."""
    domains: dict[str, dict[str, Share]] = {}
    """Thresholds that take the place of those above in a domain. `medical` and `legal` are built in."""
    domain_field: str = "domain"
    domain: str | None = None
    """The domain of rows that name none of `domains`."""


class CleanSettings(Strict):
    rules: Limits = Limits()
    keywords: list[KeywordRule] = []
    metadata: list[MetadataRule] = []
    languages: list[str] = ["en", "zh"]
    """fastText's codes of the languages to keep, or `any`."""
    min_language_score: Share = 0.5
    add_columns: bool = True
    """Whether rows gain their language and scores. With it, a text file becomes a JSON Lines file."""
    mask_personal_data: bool = True
    max_personal_data: int | None = Field(default=5, ge=0)
    """A document with more different pieces of personal data is rejected."""
    quality: QualitySettings | None = None
    toxicity: ToxicitySettings | None = None
    """`true` stands for the default settings, and `false` for no check."""

    _switch = field_validator("toxicity", mode="before")(_switched)


class DedupSettings(Strict):
    threshold: float = Field(default=0.8, ge=0.5, le=1)
    """The Jaccard similarity of 5-token shingles from which a document is a duplicate."""
    semantic: bool = False
    """Also remove rewordings, by embedding."""
    semantic_threshold: Share = 0.95
    embedding_model: str | None = None
    sentences: bool = False
    """Cut repeated sentences and near-identical neighbouring lines within each document."""
    spans: bool = False
    """Cut later copies of every span of `span_tokens` or more, across the corpus."""
    span_tokens: int = Field(default=13, ge=5)


class DoremiSettings(Strict):
    """The size of the reference and proxy models, and of their training. The defaults suit a CPU."""

    reference_steps: int = Field(default=900, ge=1)
    """Many more than the proxy's: a tiny reference is otherwise hardly ahead of it on real text."""
    steps: int = Field(default=250, ge=1)
    width: int = Field(default=64, ge=32, multiple_of=32)
    layers: int = Field(default=2, ge=1)
    context: int = Field(default=32, ge=8)
    batch: int = Field(default=32, ge=1)
    """Sequences in a step, shared equally among the domains."""
    vocabulary: int = Field(default=1024, ge=256)
    """The size of the BPE vocabulary that is trained when no tokenizer is named."""
    learning_rate: float = Field(default=5e-3, gt=0)
    eta: float = Field(default=1.0, gt=0)
    """The step size of the weights."""
    smoothing: Share = 0.02
    """How far each step draws the weights towards uniform."""


class MixSettings(Strict):
    weights: dict[str, Annotated[float, Field(ge=0)]] = {}
    """Shares of the tokens, on any scale. A domain that is left out gets none. By default, their sizes."""
    tokens: int | None = Field(default=None, ge=1)
    """The budget, also as 500k, 10M or 1.4T. By default, the most that the weights allow without repeats."""
    by: str = "domain"
    """The column that names a row's domain. A row without it belongs to its file or folder."""
    max_repeats: float = Field(default=4, gt=0)
    """How many times a document may occur."""
    synthetic: list[str] = ["synthetic"]
    """The domains that hold synthetic text."""
    max_synthetic: Share | None = None
    seed: int = Field(default=0, ge=0)
    tokenizer: str | None = None
    """A Hugging Face tokenizer to count with. By default words, symbols and Chinese characters count."""
    doremi: DoremiSettings | None = None
    """Learn the weights. `weights` are then those of the reference model."""

    _switch = field_validator("doremi", mode="before")(_switched)

    @field_validator("tokens", mode="before")
    @classmethod
    def _abbreviated(cls, value: Any) -> Any:
        if isinstance(value, str) and (parts := re.fullmatch(r"([\d.]+(?:e\d+)?) ?([kmbt]?)", value.lower())):
            return round(float(parts[1]) * 1000 ** " kmbt".index(parts[2] or " "))
        return value
