"""Finding a user's own agent by `module:attr` or `path.py:attr`."""

import sys
import traceback
from functools import reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from turnrail.agent.agent import Agent
from turnrail.core.errors import ConfigError, TurnrailError, one_line


def import_agent(spec: str, folder: Path) -> Agent:
    """The attribute, `agent` if none is named, is an `Agent` or a function that makes one."""
    source, _, attribute = (f"{spec}:agent" if spec.endswith(".py") or ":" not in spec else spec).rpartition(
        ":"
    )
    try:
        module = (
            _import_file(folder / Path(source).expanduser())
            if source.endswith(".py")
            else _import(source, folder)
        )
        try:
            found: object = reduce(getattr, attribute.split("."), module)
        except AttributeError:
            raise ConfigError(
                f"{source} has no attribute {attribute!r}; name your Agent after the colon."
            ) from None
        if callable(found):
            found = found()
    except TurnrailError:
        raise
    except (Exception, SystemExit) as error:
        raise ConfigError(f"Cannot load {spec}: {_cause(error)}") from error
    if not isinstance(found, Agent):
        raise ConfigError(f"{spec} is a {type(found).__name__}; name an Agent, or a function that makes one.")
    return found


def _search_first(folder: Path) -> None:
    """As `python -m` and `python file.py` do, so that the module finds its neighbours."""
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.insert(0, entry)


def _import(name: str, folder: Path) -> ModuleType:
    _search_first(folder)
    return import_module(name)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ConfigError(f"There is no file {path}; check the path of the agent.")
    path = path.resolve()
    name = path.stem
    # Its own name if that is free, so that a neighbour which imports it gets the same module.
    while (loaded := sys.modules.get(name)) is not None:
        if getattr(loaded, "__file__", None) == str(path):
            return loaded
        name += "_"
    _search_first(path.parent)
    found = spec_from_file_location(name, path)
    assert found and found.loader
    module = sys.modules[name] = module_from_spec(found)
    try:
        found.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _cause(error: BaseException) -> str:
    """The error, and the user's line that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [each for each in frames if each.filename != __file__ and "importlib" not in each.filename]
    where = f" ({theirs[0].filename}, line {theirs[0].lineno})" if theirs else ""
    return f"{type(error).__name__}: {one_line(error)}{where}."
