"""A request goes out only if the budget covers it and all those in flight."""

from collections.abc import Hashable

from closedbook.chat.messages import Reply, estimate_tokens
from closedbook.chat.settings import ChatSettings
from closedbook.errors import ClosedbookError


class Budget:
    def __init__(self, settings: ChatSettings, spent: float, longest: int = 0) -> None:
        """`spent` is what earlier runs cost, and `longest` the tokens of their longest reply."""
        self.settings, self.spent, self.longest = settings, spent, longest
        self.reopen()

    def reopen(self) -> None:
        """Start a pass, with nothing in flight."""
        self._held: dict[Hashable, float] = {}
        self._holding, self.reached = 0.0, False

    def __contains__(self, key: Hashable) -> bool:
        return key in self._held

    def admits(self, key: Hashable, *prompts: str) -> bool:
        """Hold back the most that these prompts may cost, until `release`."""
        settings, most = self.settings, 0.0
        if settings.budget:
            length = settings.max_tokens or self.longest
            most = settings.cost(sum(map(estimate_tokens, prompts)), (length or 4096) * len(prompts))
            # With no limit on replies, the only way to learn their length is to buy one.
            probing = not (length or self._held) and self._total < settings.budget
            if self._total + self._holding + most > settings.budget and not probing:
                self.reached = True
                return False
        self._held[key], self._holding = most, self._holding + most
        return True

    def release(self, key: Hashable) -> None:
        self._holding -= self._held.pop(key, 0)

    def pay(self, reply: Reply) -> float:
        cost = self.settings.cost(reply.prompt_tokens, reply.completion_tokens)
        self.spent, self.longest = self.spent + cost, max(self.longest, reply.completion_tokens)
        return cost

    def stop_if_reached(self, saved: str) -> None:
        if self.reached:
            raise ClosedbookError(
                f"The budget of {self.settings.budget:g} is reached: {self._total:.4g} is spent. "
                f"{saved} Raise --budget to go on."
            )

    @property
    def _total(self) -> float:
        return self.spent + self.settings.spent_elsewhere
