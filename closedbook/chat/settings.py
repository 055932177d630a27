"""Which model to ask, how, and how fast."""

import os
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from closedbook.strict import Strict

DEFAULT_MODELS = {"transformers": "Qwen/Qwen3-1.7B", "vllm": "Qwen/Qwen3-8B"}
_CONCURRENCY = {"transformers": 16, "vllm": 512, "openai": 64}
OPENAI_URL = "https://api.openai.com/v1"


class ChatSettings(Strict):
    model: str | None = None
    base_url: str | None = None
    """An OpenAI-compatible API. Its key is read from OPENAI_API_KEY."""
    backend: Literal["openai", "vllm", "transformers"] | None = None
    """`openai` if there is a `base_url`, else `transformers`."""
    max_tokens: PositiveInt | None = None
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    extra: dict[str, Any] = Field(default_factory=dict)
    """More sampling parameters, passed on as they are."""
    vllm: dict[str, Any] = Field(default_factory=dict)
    """Arguments of `vllm.LLM`, such as `tensor_parallel_size`."""
    concurrency: int | None = Field(default=None, ge=1, le=8192)
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    timeout: PositiveFloat = 600
    """Seconds for one reply, from when its request is sent."""
    batch: bool = False
    """Use the OpenAI Batch API."""
    batch_size: int = Field(default=50_000, ge=1, le=50_000)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.base_url:
            address = urlsplit(self.base_url)
            if address.scheme not in ("http", "https") or not address.hostname:
                raise ValueError("`base_url` must look like http://localhost:8000/v1")
            if address.username or address.password or address.query:
                raise ValueError("`base_url` must hold no password or query. Put the key in OPENAI_API_KEY")
        if taken := self.extra.keys() & {"model", "messages", "n", "seed", "stream", "max_tokens"}:
            raise ValueError(f"`extra` cannot set `{min(taken)}`. Remove it")
        return self

    def updated(self, **changes: Any) -> Self:
        """A server or back end that is named now replaces the one that was named before."""
        if changes.get("base_url"):
            changes["backend"] = changes.get("backend") or "openai"
        elif self.base_url and changes.get("backend") not in (None, "openai"):
            return self.model_copy(update={"base_url": None}).updated(**changes)
        return super().updated(**changes)

    @property
    def kind(self) -> str:
        return self.backend or ("openai" if self.base_url else "transformers")

    @property
    def model_name(self) -> str:
        return self.model or DEFAULT_MODELS.get(self.kind, "")

    @property
    def url(self) -> str:
        url = self.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        return url.rstrip("/").removesuffix("/chat/completions")

    @property
    def slots(self) -> int:
        return self.concurrency or _CONCURRENCY[self.kind]

    @property
    def sampling(self) -> dict[str, Any]:
        """Only what the user set."""
        named = {"temperature": self.temperature, "top_p": self.top_p}
        return {name: value for name, value in named.items() if value is not None} | self.extra
