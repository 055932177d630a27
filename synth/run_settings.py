"""The sections of a recipe that come after generation."""

from dataclasses import fields
from glob import glob
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, ValidationInfo, field_validator, model_validator

from closedbook.chat.settings import ChatSettings
from closedbook.strict import RelativePath, Strict, checked, suggestion
from curate.settings import CleanSettings, DedupSettings, ToxicitySettings
from decontam.findings import Level
from decontam.settings import CheckSettings
from synth.budget import PaidSettings

DEFAULT_REWARD_MODEL = "Skywork/Skywork-Reward-V2-Qwen3-0.6B"
DEFAULT_SHARE = 0.75


def _beside_recipe(name: str, info: ValidationInfo) -> str:
    """A bare name among `evals` is a benchmark, whatever folder of that name lies beside the recipe."""
    if not info.context or (info.field_name == "evals" and not {".", "/"} & set(name)):
        return name
    return str(Path(info.context, name)) if glob(name, root_dir=info.context, recursive=True) else name  # noqa: PTH207


Name = Annotated[str, AfterValidator(_beside_recipe)]
"""A path from the recipe's folder, if anything is there. Else a Hub name, a benchmark or a URL."""


class ScorerSettings(Strict):
    """A classifier or a judge."""

    model: Name | None = None
    """Any Hugging Face sequence classifier."""
    backend: Literal["transformers", "vllm"] | None = None
    base_url: str | None = None
    """A vLLM server that serves the classifier."""
    vllm: dict[str, Any] = Field(default_factory=dict)
    """Arguments of `vllm.LLM`."""
    label: str | None = None
    """The good label, for a classifier that has several."""
    judge: PaidSettings | None = None
    """A chat model that marks each text from 1 to 5: its name, or any of the chat settings."""
    rubric: RelativePath | None = None
    """A Jinja file in place of the judge's own rubric."""
    prompt_field: str | None = None
    """The column that says what was asked for. By default `prompt`, if the model reads one."""
    window: int | None = Field(default=None, ge=64)
    """The most tokens that the model reads at once."""
    weight: float = Field(default=1, ge=0)
    min_score: float | None = None
    """Reject a text if this scorer puts any window of it lower, whatever the others say."""

    @field_validator("judge", mode="before")
    @classmethod
    def _judge_by_name(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.model) == bool(self.judge) or not self.name:
            raise ValueError("a scorer names either `model`, a classifier, or `judge`, a chat model")
        if self.model and self.rubric:
            raise ValueError("`rubric` is for a judge. Write `judge:` in place of `model:`")
        if self.judge and (self.backend or self.base_url or self.vllm or self.label):
            raise ValueError("a judge's settings go inside it, as in `judge: {model: NAME, base_url: URL}`")
        if self.judge and self.judge.batch:
            raise ValueError("a judge cannot use the Batch API. Remove `batch`")
        checked(ChatSettings, {"base_url": self.base_url}, "the scorer")
        return self

    @property
    def name(self) -> str:
        return (self.judge.model if self.judge else self.model) or ""


class RewardSettings(Strict):
    """Every rule that is set applies. With none, the best three quarters are kept."""

    scorers: list[ScorerSettings] = Field(default=[ScorerSettings(model=DEFAULT_REWARD_MODEL)], min_length=1)
    """A bare name stands for a classifier."""
    min_score: float | None = None
    """Keep what scores at least this."""
    per_prompt: PositiveInt | None = None
    """Keep this many of the texts that answer one prompt."""
    keep: float | None = Field(default=None, gt=0, le=1)
    """Keep this share, from the top."""
    demote: bool = True
    """Whether a text that loops or breaks off ranks last. Most classifiers cannot see either."""
    reference: RelativePath | None = None
    """Text by people, to compare diversity with."""
    embeddings: bool = True
    """Whether the report measures diversity with the embedding model too."""

    @field_validator("scorers", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        given = value if isinstance(value, list | tuple) else [value]
        return [{"model": one} if isinstance(one, str) else one for one in given]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not any(scorer.weight for scorer in self.scorers):
            raise ValueError("at least one scorer needs a weight above 0")
        if len(self.scorers) > 1 and not 0 <= (self.min_score or 0) <= 1:
            raise ValueError(
                "several scorers give a score from 0 to 1. Lower `min_score`, or set it on one scorer"
            )
        return self


class RunCleanSettings(CleanSettings):
    toxicity: ToxicitySettings | None = ToxicitySettings()


class RunSettings(Strict):
    """`false` leaves out reward, clean or dedup. Nothing leaves out the check."""

    reward: RewardSettings | Literal[False] = RewardSettings()
    documents: list[Name] = Field(default_factory=list)
    """Existing text that joins the generated text after scoring: files, folders, globs or URLs."""
    clean: RunCleanSettings | Literal[False] = RunCleanSettings()
    dedup: DedupSettings | Literal[False] = DedupSettings()
    reviews: list[RelativePath] = Field(default_factory=list)
    """Samples that people have filled in."""
    evals: list[Name] = Field(default_factory=list)
    """Benchmarks, suites, files or folders. Empty means the default suite."""
    check: CheckSettings = CheckSettings()
    cut: bool = False
    """Remove only the paragraphs that leak, not the whole document."""
    block: Level = "approximate"
    """The mildest level of finding that keeps a row out."""
    allow: RelativePath | None = None
    """Findings that were reviewed and may stay."""

    @field_validator("reward", "clean", "dedup", mode="before")
    @classmethod
    def _switch(cls, value: Any, info: ValidationInfo) -> Any:
        """Checked here, as an error from within a union would name its branches."""
        section = type(cls.model_fields[str(info.field_name)].default)
        if value is False:
            return value
        return section.model_validate({} if value is True or value is None else value, context=info.context)

    @field_validator("documents", "reviews", "evals", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or []

    @field_validator("check", mode="before")
    @classmethod
    def _never_off(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError("the check always runs. Give its settings, such as `semantic: false`, or none")
        known = [field.name for field in fields(CheckSettings)]
        if isinstance(value, dict) and (unknown := [key for key in value if key not in known]):
            raise ValueError(f"there is no key `{unknown[0]}`. {suggestion(unknown[0], known)}")
        return value or {}
