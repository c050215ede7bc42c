"""Where an index lives."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path

from turnrail.core.errors import ConfigError
from turnrail.retrieval.manifest import Labels, digest
from turnrail.retrieval.settings import Settings, embedder_name


def named_folder(index: object) -> Path:
    if not isinstance(index, str | os.PathLike) or not index or "://" in str(index) or os.path.isfile(index):
        raise ConfigError(f"index must be a folder, not {index!r}; a server's URL goes in chroma=.")
    return Path(index).expanduser().absolute()


def cache_folder(roots: Sequence[str], rules: Mapping[str, Labels], settings: Settings) -> Path:
    """The same for everyone who names these paths, labels and embedder, and for nobody else."""
    from platformdirs import user_cache_path

    embedder = embedder_name(settings.embedder) if settings.mode.embeds and settings.embedder else None
    key = sorted(set(roots)), sorted(rules.items()), embedder, settings.chroma
    return user_cache_path("turnrail", appauthor=False) / "indexes" / digest(ascii(key).encode())


def private_folder(owner: object) -> Path:
    """A folder that goes when its owner does."""
    folder = tempfile.mkdtemp(prefix="turnrail-index-")
    weakref.finalize(owner, _remove, folder, os.getpid())
    return Path(folder)


def _remove(folder: str, maker: int) -> None:
    if os.getpid() == maker:  # A forked worker that exits must leave it to the others.
        shutil.rmtree(folder, ignore_errors=True)
