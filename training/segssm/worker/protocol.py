"""Messages over a pipe: one line of JSON, then the bytes of the arrays that it announces."""

import json
from typing import IO, Any

import numpy as np

Message = dict[str, Any]


def send(pipe: IO[bytes], message: Message) -> None:
    """Write `message`, whose values are arrays or anything that JSON holds."""
    arrays = {key: value for key, value in message.items() if isinstance(value, np.ndarray)}
    header = {
        "values": {key: value for key, value in message.items() if key not in arrays},
        "arrays": {key: (array.dtype.str, array.shape) for key, array in arrays.items()},
    }
    pipe.write(json.dumps(header).encode() + b"\n")
    for array in arrays.values():
        pipe.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    pipe.flush()


def receive(pipe: Any) -> Message:
    """Read one message from a buffered pipe. Raises EOFError once the other side is gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    header = json.loads(line)
    message: Message = header["values"]
    for key, (dtype, shape) in header["arrays"].items():
        message[key] = array = np.empty(shape, dtype)
        if pipe.readinto(array.reshape(-1).view(np.uint8)) != array.nbytes:
            raise EOFError
    return message
