"""The child's side: answers one request at a time, and exits when its parent does."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO

from segssm.errors import InputError
from segssm.worker.protocol import Message, receive, send


class _CancelledError(Exception):
    pass


def serve(tasks: str) -> None:
    # Ctrl+C in the terminal is for the parent, which may still have work to save.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    # Nothing is forked. Under any other method, Numba's and tqdm's locks get a process to track
    # them, which complains of a leak when this one leaves abruptly.
    if hasattr(os, "fork"):
        multiprocessing.set_start_method("fork")
    requests, replies = _take_pipes()
    inbox: SimpleQueue[Message] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()

    def progress(done: int, total: int) -> None:
        send(replies, {"progress": (done, total)})
        if inbox.get()["cancel"]:
            raise _CancelledError

    # Load torch while the user is still choosing. A failure recurs below, where it is reported.
    with suppress(Exception):
        import_module(tasks)

    while True:
        request = inbox.get()
        try:
            reply = import_module(tasks).TASKS[request.pop("task")](progress=progress, **request)
        except _CancelledError:
            reply = {"cancelled": True}
        except (InputError, OSError) as error:
            reply = {"input_error": str(error)}
        except Exception as error:
            traceback.print_exc()
            reply = {"failure": traceback.format_exception_only(error)[0].splitlines()[0]}
        send(replies, reply)


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes off the standard streams, where a library's print would corrupt them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2 if sys.stderr else nothing, 1)
    return requests, replies


def _listen(requests: IO[bytes], inbox: SimpleQueue[Message]) -> None:
    try:
        while True:
            inbox.put(receive(requests))
    finally:
        # The parent is gone. Leave at once, even in the middle of a prediction.
        os._exit(0)


if __name__ == "__main__":
    serve(f"segssm.worker.{sys.argv[1]}")
