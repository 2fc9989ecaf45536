"""Where SAM's files are, and fetching them. Needs no torch."""

import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from segssm.errors import InputError

REPOSITORY = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
FILES = ("config.json", "model.safetensors")
MEGABYTES = 156


def downloaded() -> Path | None:
    """The folder of an earlier download. Never uses the network."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in FILES]
    return Path(str(found[0])).parent if all(isinstance(each, str) for each in found) else None


def download(progress: Callable[[int, int], None] = lambda done, total: None) -> Path:
    """Fetch the model into Hugging Face's cache. `progress` is told the megabytes."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import tqdm

    # The client may run several meters, for the network and the disk, and from its own threads.
    received: Counter[int] = Counter()
    one_report = threading.Lock()

    class Meter(tqdm):
        def update(self, n: Any = 1) -> None:
            with one_report:
                received[id(self)] += n
                progress(min(int(max(received.values()) / 1e6), MEGABYTES), MEGABYTES)

    try:
        for name in FILES:
            path = hf_hub_download(REPOSITORY, name, revision=REVISION, tqdm_class=Meter)
    except Exception as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(
            f"The assist model could not be downloaded. Check the connection, or use a folder "
            f"that holds it. ({cause})"
        ) from error
    return Path(path).parent


def check_folder(folder: Path) -> Path:
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(
            f"{folder}: this is not the assist model's folder, as it has no {missing[0]}. "
            f"It needs {' and '.join(FILES)} from {REPOSITORY}."
        )
    return folder
