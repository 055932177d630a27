"""Keep a model that we load ourselves busy: here, or as one copy for each GPU of a Ray cluster."""

import gc
import threading
import time
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any, Protocol

from closedbook.chat.messages import Ask, Deliver, Reply, Request
from closedbook.chat.settings import ChatSettings
from closedbook.cluster import connect_ray
from closedbook.errors import ClosedbookError
from closedbook.jsonio import dumps, loads
from closedbook.models import loading
from closedbook.progress import progress, say

DEFAULT_MAX_TOKENS = 2500
Finished = list[tuple[Request, Reply]]
_LOCK = threading.Lock()


class Model(Protocol):
    tokenizer: Any
    context: int

    def add(self, request: Request, prompt: list[int], limit: int, settings: ChatSettings) -> None:
        """Queue a request, whose reply may have `limit` tokens."""

    def step(self) -> Finished:
        """Do a little work on the queued requests."""

    def clear(self) -> None:
        """Forget the requests of a job that was interrupted."""


@lru_cache(maxsize=2)  # a writer and a judge
def _load(kind: str, name: str, arguments: bytes) -> Model:
    say(f"Loading {name} with {kind}.")
    with loading(name, "For a model behind an API, give --base-url."):
        if kind == "vllm":
            from closedbook.chat.vllm_model import VllmModel

            return VllmModel(name, loads(arguments))
        from closedbook.chat.transformers_model import TransformersModel

        return TransformersModel(name)


def unload() -> None:
    """Free the memory of the chat models in this process, for a model that comes next."""
    with _LOCK:
        if _load.cache_info().currsize:
            import torch

            _load.cache_clear()
            gc.collect()
            torch.cuda.empty_cache()


class _Worker:
    def __init__(self, settings: ChatSettings) -> None:
        self.settings, self.busy = settings, 0

    @property
    def model(self) -> Model:
        return _load(self.settings.kind, self.settings.model_name, dumps(self.settings.vllm))

    def exchange(self, requests: list[Request], seconds: float = 0) -> tuple[Finished, int]:
        """Take new requests and work a while. Returns the replies, and how many requests remain."""
        model, finished = self.model, []
        if not model.tokenizer.chat_template:
            raise ClosedbookError(
                f"{self.settings.model_name} is no chat model. Name an instruction-tuned one."
            )
        for request in requests:
            chat = [{"role": "user", "content": request.prompt.encode(errors="replace").decode()}]
            prompt = model.tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, tokenize=True, return_dict=False, enable_thinking=False
            )
            limit = min(self.settings.max_tokens or DEFAULT_MAX_TOKENS, model.context - len(prompt))
            if limit > 0:
                model.add(request, prompt, limit, self.settings)
                self.busy += 1
            else:  # vLLM would abort every request for this one
                detail = f"the prompt has {len(prompt):,} tokens and the context holds {model.context:,}"
                finished.append((request, Reply(failure="too_long", detail=detail)))
        until = time.monotonic() + seconds
        while self.busy:
            done = model.step()
            finished, self.busy = finished + done, self.busy - len(done)
            if time.monotonic() >= until:
                break
        return finished, self.busy


def _ask_here(settings: ChatSettings, requests: Iterator[Request], deliver: Deliver) -> None:
    worker = _Worker(settings)
    with _LOCK:
        worker.model.clear()
        with progress("Decoding", unit="steps") as bar:  # on a CPU, the first whole reply can take minutes
            bar.leave = False
            while (new := list(islice(requests, settings.slots - worker.busy))) or worker.busy:
                for request, reply in worker.exchange(new)[0]:
                    deliver(request, reply)
                bar.update()


def here(settings: ChatSettings) -> Ask:
    return partial(_ask_here, settings)


def on_ray(settings: ChatSettings) -> Ask:
    """Each copy hands back its replies and is topped up four times a second. None waits for another.

    There is one for each GPU or, without any, for each node. They live as long as the returned function.
    """
    ray = connect_ray()
    gpus, share = int(ray.cluster_resources().get("GPU", 0)), settings.vllm.get("tensor_parallel_size", 1)
    if 0 < gpus < share:
        raise ClosedbookError(f"One copy needs {share} GPUs and the cluster has {gpus}. Add GPUs.")
    cores = [node["Resources"].get("CPU") for node in ray.nodes() if node["Alive"]]
    needs = [{"num_gpus": share}] * (gpus // share) or [{"num_cpus": count} for count in cores if count]
    if not needs:
        raise ClosedbookError("The Ray cluster has no workers. Add some.")
    actors = [ray.remote(**need)(_Worker).remote(settings) for need in needs]

    def ask(requests: Iterator[Request], deliver: Deliver) -> None:
        running: dict[Any, Any] = {}

        def send(actor: Any, new: list[Request], busy: int) -> None:
            if new or busy:
                running[actor.exchange.remote(new, 0.25)] = actor

        first = list(islice(requests, settings.slots * len(actors)))
        for place, actor in enumerate(actors):
            send(actor, first[place :: len(actors)], 0)
        while running:
            (ready,), _ = ray.wait(list(running))
            try:
                finished, busy = ray.get(ready)
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None) or error
                raise ClosedbookError(
                    f"A Ray worker failed: {cause} Run the same command to resume."
                ) from error
            for request, reply in finished:
                deliver(request, reply)
            send(running.pop(ready), list(islice(requests, settings.slots - busy)), busy)

    return ask
