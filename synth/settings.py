"""How text is written: the `generate` section of a recipe, and what `augment` shares with it."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt

from closedbook.strict import RelativePath
from synth.budget import PaidSettings


def _weighted(given: Any) -> Any:
    names = [given] if isinstance(given, str) else given
    return dict.fromkeys(map(str, names), 1) if isinstance(names, list | tuple) else given


Mix = Annotated[dict[str, NonNegativeFloat], BeforeValidator(_weighted)]
"""Names with weights. A list gives each the same weight."""


class WritingSettings(PaidSettings):
    seed: int = 0
    prompts: RelativePath | None = None
    """A folder of templates that add to ours, or replace them."""
    attempts: int = Field(default=3, ge=1, le=100)
    """How many replies to pay for before giving up on a text."""

    def identity(self) -> dict[str, Any]:
        """What must stay the same for replies to belong together."""
        return {"model": self.model_name, "seed": self.seed, **self.sampling}

    def recorded(self) -> dict[str, Any]:
        """For summaries, which may be published: no private address or path."""
        shown = self.model_dump(
            mode="json", exclude={"base_url", "prompts", "passages", "vllm"}, exclude_none=True
        )
        return shown | {"model": self.model_name, "backend": self.kind}


class GenerateSettings(WritingSettings):
    n: PositiveInt | None = None
    """How many prompts. By default, four for each section."""
    best_of: int = Field(default=1, ge=1, le=64)
    """How many texts to write for each prompt, for `reward` to choose among."""
    words: int = Field(default=600, ge=10)
    """About how long each text should be."""
    # Cosmopedia's best mix: 40% middle school, 30% college, 30% the rest.
    audiences: Mix = Field(
        default={"middle_school": 4, "college": 3, "children": 1, "high_school": 1, "professional": 1}
    )
    formats: Mix | None = None
    difficulties: Mix = Field(default={"introductory": 1, "intermediate": 1, "advanced": 1})
    weights: dict[str, NonNegativeFloat] = Field(default={})
    """Titles of chapters or sections, with a factor for their weight."""
    passages: RelativePath | None = None
    """Source documents. Each seeds the section that it names or most resembles."""


class AugmentSettings(WritingSettings):
    language: str | None = None
    """The language to write in. By default, each document's own."""
    piece_tokens: int = Field(default=300, ge=20)
    """The most that the model is given at once. WRAP found that longer pieces lose information."""
