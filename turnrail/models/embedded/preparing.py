"""Downloading and converting weights. Run as a child process, so that it can be cancelled at any point."""

import os
import re
import signal
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from huggingface_hub import hf_hub_download, list_repo_files
from huggingface_hub.utils.tqdm import tqdm

from turnrail.core.errors import ModelUnavailable, TurnrailError
from turnrail.models.embedded import conversion
from turnrail.models.embedded.weights import Weights

_PREFERRED = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_CONVERTED = "model.gguf"
_STOPS = (signal.SIGINT, signal.SIGTERM)


class _DownloadBar(tqdm):
    """The hub's label is a URL, or "file: phase". Whole, it leaves no room for the bar or the time left."""

    def __init__(self, *args: Any, desc: str = "", **options: Any) -> None:
        super().__init__(*args, desc=re.split("/|: ", desc)[-1], **options)  # type: ignore[no-untyped-call]


def prepare(weights: Weights) -> None:
    weights.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(weights.folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        _say(f"Waiting for another process that is preparing {weights.name}")
        lock.acquire()
    try:
        if weights.file() is None:
            for leftover in weights.folder.rglob("*.incomplete"):
                leftover.unlink()
            weights.mark_ready(_converted(weights, weights.path) if weights.path else _downloaded(weights))
    finally:
        lock.release()


def choose_gguf(files: list[str], weights: Weights) -> list[str]:
    """One build from a repository's GGUF files: a single file, or its shards in order."""
    builds: dict[str, list[str]] = {}
    for file in sorted(files):
        if "mmproj" not in file.lower():
            builds.setdefault(_SHARD.sub("", file), []).append(file)
    for wanted in (weights.choice,) if weights.choice else _PREFERRED:
        ending = re.compile(rf"(?:^|[-./]){re.escape(_SHARD.sub('', wanted))}(?:\.gguf)?$", re.IGNORECASE)
        if found := [build for build in builds if ending.search(build)]:
            return builds[min(found, key=len)]
    if len(builds) == 1 and not weights.choice:
        return builds.popitem()[1]
    options = ", ".join(list(builds)[:12]) or "none"
    raise ModelUnavailable(f"Name one GGUF file as '{weights.repository}:<file>'; it has {options}.")


def _downloaded(weights: Weights) -> str:
    def fetch(file: str, **place: Any) -> Path:
        return Path(hf_hub_download(weights.repository, file, tqdm_class=_DownloadBar, **place))

    files = list_repo_files(weights.repository)
    if builds := [file for file in files if file.endswith(".gguf")]:
        shards = choose_gguf(builds, weights)
        _say(f"Downloading {weights.repository}/{shards[0]}, once")
        for shard in shards:
            fetch(shard, local_dir=weights.folder)
        return shards[0]
    tensors = [file for file in files if file.endswith(".safetensors") and "/" not in file]
    if not tensors or not set(conversion.SETTINGS_FILES) <= set(files):
        raise ModelUnavailable(
            f"{weights.repository} has no weights that we can run; name a GGUF build of it."
        )
    if weights.quantisation not in conversion.QUANTISATIONS:
        options = ", ".join(conversion.QUANTISATIONS)
        raise ModelUnavailable(f"Cannot convert to {weights.choice}; after the colon put one of {options}.")
    _say(f"Downloading {weights.repository}, once")
    folder = fetch("config.json").parent
    # The folder is named after a commit, which keeps all the files of one version.
    for file in conversion.SETTINGS_FILES:
        fetch(file, revision=folder.name)
    conversion.check_convertible(folder, weights.repository)
    for file in tensors:
        fetch(file, revision=folder.name)
    return _converted(weights, folder)


def _converted(weights: Weights, source: Path) -> str:
    if not any(source.glob("*.safetensors")):
        raise ModelUnavailable(f"{source} holds no safetensors; name a .gguf file itself, not its folder.")
    conversion.check_convertible(source, weights.name)
    _say(f"Converting {weights.name} to {weights.quantisation}, once")
    partial = weights.folder / f"{_CONVERTED}.incomplete"
    try:
        conversion.convert(source, partial, weights.quantisation)
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(weights.folder / _CONVERTED)
    finally:
        partial.unlink(missing_ok=True)
    return _CONVERTED


def _say(progress: str) -> None:
    print(f"{progress}…", file=sys.stderr, flush=True)


def _interrupt(*_: object) -> None:
    """Ctrl-C comes twice, from the terminal and then from the parent. The second must not break clean-up."""
    for stop in _STOPS:
        signal.signal(stop, lambda *_: None)
    raise KeyboardInterrupt


def main(name: str) -> int:
    """Progress goes to standard error, and the one line of a failure to standard output."""
    for stop in _STOPS:
        signal.signal(stop, _interrupt)
    try:
        prepare(Weights.named(name))
    except KeyboardInterrupt:
        print(f"Preparing {name} was interrupted; run again to go on.")
    except TurnrailError as error:
        print(error)
    except Exception as error:  # the hub, its HTTP client, the disk and safetensors each have their own
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        print(f"Cannot prepare {name} ({cause}); check the name, the network and the disk, then try again.")
    else:
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
