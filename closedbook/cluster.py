"""Work on a Ray cluster."""

import os
import pickle
import secrets
import site
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from closedbook.engines import R, T, ahead, cores
from closedbook.errors import ClosedbookError
from closedbook.paths import cache_folder, replacing
from closedbook.progress import say


def connect_ray() -> Any:
    """Join the cluster that `RAY_ADDRESS` names or `ray start` began; else start one for this process."""
    if not find_spec("ray"):
        raise ClosedbookError("The Ray engine needs Ray. Install closedbook with the `ray` extra.")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    if ray.is_initialized():
        return ray
    temporary = os.environ.get("RAY_TMPDIR") or (tempfile.gettempdir() if sys.platform == "linux" else "/tmp")
    if not os.environ.get("RAY_ADDRESS") and not Path(temporary, "ray", "ray_current_cluster").exists():
        _start_private(ray)
        return ray
    try:
        ray.init(address=os.environ.get("RAY_ADDRESS") or "auto", log_to_driver=False)
    except ConnectionError as error:
        raise ClosedbookError(
            "The Ray cluster does not answer. Check RAY_ADDRESS, or run `ray stop`."
        ) from error
    return ray


def _start_private(ray: Any) -> None:
    """By default Ray asks a public DNS server for its own address, and cloud metadata services where it is.

    Single-machine mode stops the first, and a provider named in its home folder the second.
    """
    say("No Ray cluster is running: starting one on this machine, for this job alone.")
    home = cache_folder() / "ray"
    with replacing(home / "ray_bootstrap_config.yaml") as scratch:
        scratch.write_text("provider:\n  type: local\n")
    own_home = {"HOME": str(Path.home())}
    os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "PYTHONUSERBASE": site.getuserbase()}
    ray._private.ray_constants.ENABLE_RAY_CLUSTER = False  # that variable was read on import
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()  # else it is kept in a home that workers do not share
    os.environ["HOME"] = str(home.absolute())
    try:
        ray.init(
            address="local",
            num_cpus=cores(),
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            object_store_memory=(200 + 50 * cores()) * 2**20,
            runtime_env={"env_vars": own_home},
            log_to_driver=False,
            logging_level="error",
        )
    except Exception as error:  # Ray raises the bare class
        raise ClosedbookError(f"Ray did not start: {error} Try again, or use the local engine.") from error
    finally:
        os.environ |= own_home


_unpacked: dict[str, Callable[[Any], Any]] = {}


def _run_on_worker(packed: tuple[str, list[Any]], task: Any) -> Any:
    """The function is unpacked once in each worker, where it keeps its models between tasks."""
    job, (pickled, *arrays) = packed
    if job not in _unpacked:
        _unpacked.clear()
        _unpacked[job] = pickle.loads(pickled, buffers=arrays)
    return _unpacked[job](task)


def map_on_ray(function: Callable[[T], R], tasks: Iterable[T], wants_gpu: bool) -> Iterator[R]:
    """The function's arrays are stored once on each node. A dead worker's task runs again, on any node."""
    import numpy as np

    ray = connect_ray()
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0)) if wants_gpu else 0
    buffers: list[pickle.PickleBuffer] = []
    pickled = ray.cloudpickle.dumps(function, protocol=5, buffer_callback=buffers.append)
    arrays = [np.frombuffer(data, np.uint8) for data in (pickled, *(buffer.raw() for buffer in buffers))]
    shared = ray.put((uuid.uuid4().hex, arrays))
    run = ray.remote(num_cpus=1, num_gpus=min(gpus, 1), max_calls=0, max_retries=3)(_run_on_worker)
    depth = 3 * (gpus or max(int(resources.get("CPU", 1)), 1))
    try:
        yield from ahead((run.remote(shared, task) for task in tasks), ray.get, depth)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None) or error
        raise ClosedbookError(f"A Ray worker failed: {cause} Run the same command to resume.") from error
