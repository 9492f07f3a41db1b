"""The process that holds the model. It prints one line of JSON when ready, and ends when its input closes.

llama.cpp holds the interpreter's lock while it loads, takes over signals and aborts on a bad file, so it gets a
process of its own.
"""

import json
import os
import secrets
import sys
import threading
from pathlib import Path
from typing import Any

import xllamacpp

from ...errors import ConfigError
from .weights import obtain

CONTEXT_TOKENS = 4096


def _serve(model: Path, threads: int, key: str) -> Any:
    llama: Any = xllamacpp
    params = llama.CommonParams()
    params.model.path = str(model)
    params.hostnames, params.api_keys = ["127.0.0.1"], [key]
    params.ui = params.endpoint_slots = params.warmup = params.fit_params = False
    params.offline = True
    params.n_ctx, params.n_parallel = CONTEXT_TOKENS, 1
    # A cancelled request stops at the end of a batch.
    params.n_batch = params.n_ubatch = 128
    # Keeps each specialist's prompt, already read, while another's is in use.
    params.cache_ram_mib = 1024
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads or _cores()
    try:
        return llama.Server(params)
    except RuntimeError:
        raise ConfigError(f"llama.cpp could not load {model}: it is damaged, too new or too large") from None


def _cores() -> int:
    """Larger machines count each core twice, and llama.cpp slows down when two threads share one."""
    logical = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(min(logical, 4), logical // 2)


def _end_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main(name: str, project: str, cache: str, threads: str) -> None:
    report, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    watcher = threading.Thread(target=_end_with_parent)
    watcher.start()
    try:
        model = obtain(name, Path(project), Path(cache))
        os.dup2(nowhere, 2)
        key = secrets.token_urlsafe()
        server = _serve(model, int(threads), key)
        outcome = {"url": server.listening_address, "key": key}
    except Exception as error:  # The hub, the converter and llama.cpp share no narrower base.
        outcome = {"error": str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__}
    os.write(report, json.dumps(outcome).encode() + b"\n")
    watcher.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
