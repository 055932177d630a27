"""Get one good reply for each task, paying only for what is missing. `generate` and `augment` share this."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from closedbook.chat.backends import connect
from closedbook.chat.messages import Reply, Request, seed_for
from closedbook.document import Row
from closedbook.engines import Engine
from closedbook.errors import ClosedbookError
from closedbook.folder import REJECTED, WORK
from closedbook.progress import progress, say
from closedbook.summary import Summary, Table
from synth.budget import Budget, money
from synth.ledger import UNPAID, Ledger, pin
from synth.settings import WritingSettings
from synth.tidy import tidy

_HOPELESS = 50
"""So many rejections in a row mean that the settings are wrong."""
_CURES = {
    "cut_off": "Raise --max-tokens, or ask for shorter texts.",
    "empty": "A reasoning model may need a higher --max-tokens.",
    "loop": "Try a higher --temperature or a larger model.",
    "refused": "Try another model or other prompts.",
    "too_long": "Lower --max-tokens, or use shorter prompts.",
    "bad_request": "Check the settings against the server's.",
    "server_error": "Check the server.",
}


class Task(NamedTuple):
    id: str
    row: Callable[[], Row]
    """Makes the row that the reply goes into. It holds the `prompt`."""


class Writer:
    """Works inside a folder that the caller has claimed."""

    def __init__(
        self, command: str, out: Path, kept: Path, settings: WritingSettings, identity: Mapping[str, Any]
    ) -> None:
        self.command, self.out, self.settings = command, out, settings
        self.ledger = ledger = Ledger(kept, out / REJECTED, settings.max_tokens)
        self.batches = out / WORK / "batches"
        pending = any(self.batches.glob("*.json"))
        pin(out, identity, bool(pending or ledger.kept or ledger.reasons.keys() - set(UNPAID)))
        if pending and not settings.batch:
            raise ClosedbookError(f"{out} has batches that are paid for and not yet collected. Give --batch.")
        self.received = 0
        spent = settings.cost(ledger.prompt_tokens, ledger.completion_tokens)
        self.budget = Budget(settings, spent, ledger.longest)
        self._streak, self._last_rejection = 0, Reply()

    def write(self, tasks: Callable[[], Iterable[Task]], total: int, engine: Engine) -> None:
        """Pass over the tasks until none is worth asking again. First attempts come before second ones."""
        ledger, ask = self.ledger, None
        Summary.withdraw(self.out)
        with ledger.writing(), progress(self.command, total, "texts") as self._bar:
            self._bar.n = self._bar.last_print_n = self._bar.initial = min(ledger.kept, total)
            while True:
                if not any(self.batches.glob("*.json")) and not next(self._requests(tasks()), None):
                    break
                if not ask:
                    saved = f" {ledger.kept:,} replies are saved already." if ledger.kept else ""
                    say(f"Asking {self.settings.model_name}.{saved}")
                    ask = connect(self.settings, engine, self.batches)
                ask(self._requests(tasks()), self._deliver)
                ledger.refresh()
        self.budget.stop_if_reached(f"{ledger.kept:,} texts are saved in {self.out}.")
        if self._streak >= _HOPELESS or not ledger.kept:
            reason = self._last_rejection.failure or max(
                ledger.reasons, key=ledger.reasons.__getitem__, default=""
            )
            detail = f" ({self._last_rejection.detail})" if self._last_rejection.detail else ""
            which = f"{self._streak:,} replies in a row were" if ledger.kept else "Every reply was"
            raise ClosedbookError(
                f"{which} rejected, the last as {reason}{detail}. {_CURES.get(reason, '')} "
                f"They are in {self.out / REJECTED}."
            )

    def _requests(self, tasks: Iterable[Task]) -> Iterator[Request]:
        ledger, settings = self.ledger, self.settings
        self.budget.reopen()
        for id, make_row in tasks:
            if (
                ledger.spent_attempts[id] >= settings.attempts
                or id in self.budget
                or ledger.offset(id) is not None
            ):
                continue
            if self._streak >= _HOPELESS:
                return
            row = make_row()
            if not self.budget.admits(id, row["prompt"]):
                return
            attempt = ledger.rejections[id]
            yield Request(
                row.pop("prompt"),
                seed_for(settings.seed, id, attempt),
                tag=[id, attempt, settings.max_tokens, row],
            )

    def _deliver(self, request: Request, reply: Reply) -> None:
        (id, attempt, limit, made), ledger = request.tag, self.ledger
        self.budget.release(id)
        if attempt < ledger.rejections[id] or ledger.offset(id) is not None:
            return  # from a batch that was partly collected before a kill
        self.received += 1
        self.budget.pay(reply)
        text, reason = (
            (reply.text, reply.failure) if reply.failure else tidy(reply.text, made.get("spared", ()))
        )
        row = {"id": id, "text": reply.text if reason else text, "prompt": request.prompt} | made
        row |= {"model": self.settings.model_name, "seed": request.seed}
        row |= {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.completion_tokens}
        if reason:
            why = {"step": self.command, "reason": reason, "detail": reply.detail}
            ledger.reject({"id": id} | why | {"max_tokens": limit, "row": row})
            self._streak += not attempt
            self._last_rejection = Reply(failure=reason, detail=reply.detail)
        else:
            ledger.keep(row)
            self._streak = 0
        self._bar.set_postfix_str(f"{ledger.reasons.total():,} rejected", refresh=False)
        self._bar.update(not reason)

    def summary(self, headline: str, counts: dict[str, int], missing: str) -> Summary:
        ledger, settings = self.ledger, self.settings
        counts = counts | {"rejected": ledger.reasons.total(), "replies_this_run": self.received}
        counts |= {"prompt_tokens": ledger.prompt_tokens, "completion_tokens": ledger.completion_tokens}
        reasons = [[reason, number] for reason, number in ledger.reasons.most_common()]
        summary = Summary(self.command, self.out, headline, counts, settings.recorded())
        summary.tables.append(Table("Rejected replies", ["reason", "replies"], reasons, brief=True))
        if settings.price:
            summary.details["cost"] = self.budget.spent
            summary.headline += f" The replies cost {money(self.budget.spent)}."
        if missing:
            cure = _CURES[ledger.reasons.most_common(1)[0][0]] if reasons else ""
            summary.warnings.append(
                f"{missing} {cure} The same command then asks only for those; so does more --attempts."
            )
        return summary
