"""Cases as YAML. Text stays as it was typed: `contains: 14.50` is not 14.5, and `no` is not false."""

import json
import re
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from turnrail.core.errors import InputError
from turnrail.evals.cases import Case

MAX_BYTES = 10_000_000
MAX_VALUES = 1_000_000
"""With aliases written out."""

_JSON_FIELDS = ("args", "results")
_JSON_SCALAR = re.compile(r"(?a)-?(?:0|[1-9]\d{0,19})(?:\.\d+(?:e[+-]\d{1,3})?)?|(?i:true|false|null)")


def read_cases(path: Path) -> list[Case]:
    """The file holds one case, a list of them, or several documents of either."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes; split it into several files.")
        reader = _Reader(path)
        documents = yaml.compose_all(path.read_bytes(), yaml.BaseLoader)
        return [reader.case(node) for document in documents for node in _items(document)]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "indent with spaces, and quote text that holds a colon"
        raise InputError(f"{path}, line {line}: {error.problem}; {remedy}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply, or an alias holds itself; flatten it.") from None


def _items(document: yaml.Node) -> list[yaml.Node]:
    if isinstance(document, yaml.SequenceNode):
        return list(document.value)
    return [document] if document.value else []


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = count()

    def case(self, node: yaml.Node) -> Case:
        if not isinstance(node, yaml.MappingNode):
            raise self._refusal(node, "a case is a mapping that starts with `question:`")
        try:
            return Case.model_validate(self._value(node, as_json=False))
        except ValidationError as error:
            problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            field = ".".join(map(str, problem["loc"]))
            said = {
                "extra_forbidden": "there is no such field; check its spelling and its indentation",
                "string_pattern_mismatch": "it is empty",
            }
            raise self._refusal(node, f"{field:.60}: {said.get(problem['type'], problem['msg'])}") from None

    def _value(self, node: yaml.Node, *, as_json: bool) -> Any:
        if next(self._values) > MAX_VALUES:
            raise self._refusal(node, f"aliases expand to over {MAX_VALUES:,} values; use fewer")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, as_json=as_json) for item in node.value]
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, as_json=as_json)
        fields: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key.value, str) or key.value in fields:
                raise self._refusal(key, "a field is given twice; start each case with `- `")
            fields[key.value] = self._value(item, as_json=as_json or key.value in _JSON_FIELDS)
        return fields

    def _scalar(self, node: yaml.ScalarNode, *, as_json: bool) -> Any:
        if node.style:
            return node.value
        end: Any = node.end_mark
        if node.value and re.match(r" +#[^\s#]", end.buffer[end.pointer : end.pointer + 20]):
            raise self._refusal(node, "YAML drops what follows ` #`; quote the text, or put a space after #")
        is_typed = as_json and _JSON_SCALAR.fullmatch(node.value or "null")
        return json.loads(node.value.lower() or "null") if is_typed else node.value

    def _refusal(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self._path}, line {node.start_mark.line + 1}: {problem}.")


class _Writer(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else "'" if _JSON_SCALAR.fullmatch(text) else None
        # YAML folds these line breaks unless they are escaped.
        style = '"' if re.search("[\x85\u2028\u2029]", text) else style
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Writer.add_representer(str, _Writer.represent_text)


def case_text(case: Case) -> str:
    fields = case.model_dump(mode="json", exclude_defaults=True)
    return yaml.dump(fields, Dumper=_Writer, sort_keys=False, allow_unicode=True, width=100)
