"""A request goes out only if the budget covers it and all those in flight."""

from collections.abc import Hashable, Iterator
from typing import Self

from pydantic import NonNegativeFloat, PositiveFloat, PrivateAttr, model_validator

from closedbook.chat.messages import Reply, Request, estimate_tokens
from closedbook.chat.settings import ChatSettings
from closedbook.errors import ClosedbookError


class PaidSettings(ChatSettings):
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    """The cost of a million tokens in, and of a million out."""
    budget: PositiveFloat | None = None
    """The most that the output folder may cost, over all runs."""
    _elsewhere: float = PrivateAttr(0)

    @model_validator(mode="after")
    def _priced(self) -> Self:
        if self.budget and not self.price:
            raise ValueError("a budget needs prices. Give --price IN OUT, for a million tokens of each")
        return self

    def cost(self, prompt_tokens: float, completion_tokens: float) -> float:
        price_in, price_out = self.price or (0, 0)
        return (prompt_tokens * price_in + completion_tokens * price_out) / 1e6

    def after_spending(self, cost: float) -> Self:
        """A copy that shares its budget with another step, which has cost this much."""
        copy = self.model_copy()
        copy._elsewhere = cost
        return copy


def money(cost: float) -> str:
    return f"{cost:,.2f}" if cost >= 1 else f"{cost:.3g}"


class Budget:
    def __init__(self, settings: PaidSettings, spent: float, longest: int = 0) -> None:
        """`spent` is what earlier runs cost, and `longest` the tokens of their longest reply."""
        self.settings, self.spent, self.longest = settings, spent, longest
        self.reopen()

    def reopen(self) -> None:
        """Start a pass, with nothing in flight."""
        self._held: dict[Hashable, float] = {}
        self._holding, self.reached = 0.0, False

    def __contains__(self, key: Hashable) -> bool:
        return key in self._held

    def admits(self, key: Hashable, prompt: str) -> bool:
        """Hold back the most that this prompt may cost, until `release`."""
        settings, most = self.settings, 0.0
        if settings.budget:
            length = settings.max_tokens or self.longest
            most = settings.cost(estimate_tokens(prompt), length or 4096)
            # With no limit on replies, the only way to learn their length is to buy one.
            probing = not (length or self._held) and self._total < settings.budget
            if self._total + self._holding + most > settings.budget and not probing:
                self.reached = True
                return False
        self._held[key], self._holding = most, self._holding + most
        return True

    def passes(self, requests: Iterator[Request]) -> Iterator[Iterator[Request]]:
        """The requests, in runs that the budget covers. Each must be answered before the next is taken.

        Replies cost less than was held for them, which may leave room for another run.
        """
        upcoming = next(requests, None)

        def run() -> Iterator[Request]:
            nonlocal upcoming
            while upcoming and (upcoming.tag in self or self.admits(upcoming.tag, upcoming.prompt)):
                yield upcoming
                upcoming = next(requests, None)

        while upcoming:
            self.reopen()
            if not self.admits(upcoming.tag, upcoming.prompt):
                return
            yield run()

    def release(self, key: Hashable) -> None:
        self._holding -= self._held.pop(key, 0)

    def pay(self, reply: Reply) -> float:
        cost = self.settings.cost(reply.prompt_tokens, reply.completion_tokens)
        self.spent, self.longest = self.spent + cost, max(self.longest, reply.completion_tokens)
        return cost

    def stop_if_reached(self, saved: str) -> None:
        if self.reached:
            raise ClosedbookError(
                f"The budget of {self.settings.budget:g} is reached: {self._total:.5g} is spent. "
                f"{saved} Raise --budget to go on."
            )

    @property
    def _total(self) -> float:
        return self.spent + self.settings._elsewhere
