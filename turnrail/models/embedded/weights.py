"""What a model's name means, and where its weights are on this machine."""

import hashlib
import os
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from turnrail.core.errors import ConfigError

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<choice>[\w./-]+))?")
_READY = "ready"


@cache
def manifest() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("manifest.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True, slots=True)
class Weights:
    """A GGUF file or a safetensors folder at `path`, or else a `repository` on the hub."""

    name: str
    path: Path | None = None
    repository: str = ""
    choice: str = ""
    """A quantisation, or a file in the repository."""

    @classmethod
    def named(cls, name_or_path: str | os.PathLike[str] | None) -> "Weights":
        name = os.fspath(name_or_path or manifest()["default"])
        path, hub = Path(os.path.expanduser(name)), _HUB_NAME.fullmatch(name)
        if os.path.exists(path):
            return cls(name, path=path.resolve())
        if hub and not hub["repository"].endswith(".gguf"):
            return cls(name, repository=hub["repository"], choice=hub["choice"] or "")
        raise ConfigError(
            f"There is no model at {name!r}; give a .gguf file, or a hub id such as 'owner/name' or "
            "'owner/name:Q4_K_M'."
        )

    @property
    def known(self) -> dict[str, Any]:
        """Its entry in the manifest."""
        return dict(manifest()["models"].get(self.repository, {}))

    @property
    def quantisation(self) -> str:
        """What safetensors are converted to."""
        return self.choice.upper() or str(self.known.get("quantisation", "Q8_0"))

    @property
    def folder(self) -> Path:
        """Where what we download or convert is kept."""
        root = Path(os.environ.get("TURNRAIL_CACHE") or user_cache_path("turnrail")).expanduser()
        identity = f"{self.repository}:{self.choice}:{self.quantisation}"
        if self.path:  # new weights in the same folder are converted again
            identity = (
                f"{self.path}:{sorted(each.stat().st_mtime for each in self.path.glob('*.safetensors'))}"
            )
        label = self.path.name if self.path else self.repository.replace("/", "--")
        return root / "models" / f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"

    def file(self) -> Path | None:
        """The GGUF file, once it is whole. Asks no network."""
        if self.path and not self.path.is_dir():
            return self.path
        try:
            file = self.folder / (self.folder / _READY).read_text(encoding="utf-8")
        except OSError:
            return None
        return file if file.is_file() else None

    def mark_ready(self, file_name: str) -> None:
        """The last step of preparing. Until then, whatever is in the folder counts for nothing."""
        (self.folder / _READY).write_text(file_name, encoding="utf-8")
