"""Run a command in this checkout's own environment, which is set up on first use.

python3 run.py turnrail ask --docs examples/shop/handbook "How long do I have to return an item?"
python3 run.py pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
BIN = HOME / ("Scripts" if os.name == "nt" else "bin")


def install() -> None:
    wanted = hashlib.sha256(
        b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    )
    stamp = HOME / "installed"
    if stamp.exists() and stamp.read_text() == wanted.hexdigest():
        return
    print(f"Setting up {HOME} ...", file=sys.stderr)
    if not (HOME / "pyvenv.cfg").exists():
        venv.create(HOME, with_pip=True)
    python = str(BIN / "python")
    everything = ["-e", ".[postgres,studio,otel,ddg]", "--group", "dev", "-c", "constraints.txt"]
    for command in (
        ["pip", "install", "--quiet", "--disable-pip-version-check", "uv"],
        ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *everything],
        ["compileall", "-q", "turnrail"],  # An editable package is left out of the step above.
    ):
        if subprocess.run([python, "-m", *command], cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit("The installation failed, for the reason above.")
    stamp.write_text(wanted.hexdigest())


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before anything has checked)
        sys.exit("Turnrail needs Python 3.11 or newer.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    install()
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"
    try:
        if os.name == "nt":
            sys.exit(subprocess.run(sys.argv[1:]).returncode)
        os.execvp(sys.argv[1], sys.argv[1:])
    except FileNotFoundError:
        sys.exit(f"There is no command {sys.argv[1]!r} in {BIN}.")


if __name__ == "__main__":
    main()
