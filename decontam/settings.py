"""How to check. Light to import, so that the command line can name its types."""

from dataclasses import dataclass
from typing import Literal

Sensitivity = Literal["low", "normal", "high"]


@dataclass(frozen=True)
class CheckSettings:
    semantic: bool = True
    """Also look for reworded, ported and translated items. False leaves only the n-gram scan."""
    sensitivity: Sensitivity = "normal"
    """`high` finds more rewordings and raises more false alarms. Copies are found at every setting."""
    embedding_model: str | None = None
    """Any sentence-transformers model, in place of the default multilingual one."""
    thorough: bool = False
    """Also embed every window with the transformer. Very slow without a GPU."""
    judge: str | None = None
    """A chat model that decides doubtful pairs. A pair that it fails to decide is reported."""
    judge_base_url: str | None = None

    @property
    def runs_models(self) -> bool:
        """Whether a transformer or a judge reads the documents."""
        return self.semantic and (self.thorough or bool(self.judge))
