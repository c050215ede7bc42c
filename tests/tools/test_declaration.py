import dataclasses
import enum
import functools
import subprocess
import sys
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, ToolException
from langchain_core.tools import Tool as StringTool
from langchain_core.tools import tool as langchain_tool
from pydantic import BaseModel, Field, field_validator

from tests.tools.rig import problem, run
from turnrail import ConfigError, ToolContext, tool
from turnrail.tools.builtins import current_time, web_search
from turnrail.tools.toolbox import Toolbox


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


class Address(BaseModel):
    city: str
    zip: str

    @field_validator("zip")
    @classmethod
    def known(cls, value):
        if not value.isdigit():
            raise ValueError("a zip code has only digits")
        return value


@dataclasses.dataclass
class Line:
    sku: str
    count: int = 1


class Note(TypedDict):
    title: str
    due: NotRequired[date]


def ship(
    to: Address | None,
    lines: list[Line],
    on: date,
    speed: Speed = Speed.SLOW,
    notes: list[Note] | None = None,
    price: Decimal = Decimal(0),
):
    """Ship an order.

    It leaves the same day.

    Args:
        to: Where it
            goes.
        on: The day.

    Returns:
        What arrived.
    """
    return repr((to, lines, on, speed, notes, price))


SHIPMENT = {"to": {"city": "Suzhou", "zip": "215000"}, "lines": [{"sku": "A"}], "on": "2027-01-31"}


def test_the_schema_comes_from_the_signature_and_the_docstring():
    spec = tool(ship).spec
    assert (spec.name, spec.description) == ("ship", "Ship an order.\n\nIt leaves the same day.")
    assert spec.parameters["required"] == ["to", "lines", "on"]
    assert spec.parameters["properties"]["to"]["description"] == "Where it goes."
    assert spec.parameters["additionalProperties"] is False
    assert (spec.effect, spec.trust) == ("mutating", "host")


@pytest.mark.parametrize(
    "section", [":param sku: The code.", "Parameters\n----------\nsku : str\n    The code."]
)
def test_other_docstring_styles(section):
    def stock(sku: str): ...

    stock.__doc__ = f"Count stock.\n\n{section}"
    spec = tool(stock).spec
    assert (spec.description, spec.parameters["properties"]["sku"]["description"]) == (
        "Count stock.",
        "The code.",
    )


async def test_simple_parameters_get_the_schema_that_a_model_would_give(monkeypatch):
    def find(name: str, tags: list[str] | None = None, limit: int = 10, near: float = 1, exact: bool = False):
        """Find records.

        Args:
            name: Of the record.
        """
        return [name, tags, limit, repr(near), exact]

    quick = tool(find)
    monkeypatch.setattr("turnrail.tools.signatures._SIMPLE_TYPES", ())
    assert quick.spec.json_bytes() == tool(find).spec.json_bytes()
    assert (await run(quick, name="a", near=2)).result == ["a", None, 10, "2.0", False]


def test_a_typed_dict_keeps_what_its_base_left_optional():
    class Extras(TypedDict, total=False):
        colour: str

    class Item(Extras):
        sku: str

    def add(item: Item): ...

    assert problem(tool(add), item={"sku": "A"}) is None
    assert '"sku" is a required property' in problem(tool(add), item={"colour": "red"})


async def test_arguments_arrive_as_their_own_types():
    notes = [{"title": "x", "due": "2027-02-01"}]
    envelope = await run(tool(ship), **SHIPMENT, speed="fast", notes=notes, price="12.50")
    expected = Address(city="Suzhou", zip="215000"), [Line("A")], date(2027, 1, 31), Speed.FAST
    assert envelope.result == repr((*expected, [{"title": "x", "due": date(2027, 2, 1)}], Decimal("12.50")))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"rush": True}, "('rush' was unexpected); the arguments are: to, lines, on"),
        ({"lines": [{"sku": "A", "count": "2"}]}, 'lines[0].count: "2" is not of type "integer"'),
        ({"lines": [{"sku": "A", "count": True}]}, "lines[0].count"),
        ({"lines": [{"sku": "A", "colour": "red"}]}, "'colour' was unexpected"),
        ({"notes": [{"title": "x", "more": 1}]}, "'more' was unexpected"),
        ({"to": {"city": "Suzhou"}}, 'to: "zip" is a required property'),
        ({"to": "Suzhou"}, "to: must be of type object or null"),
        ({"to": {"city": "Suzhou", "zip": "x"}}, "to.zip: Value error, a zip code has only digits"),
        ({"speed": "warp"}, "speed: must be one of 'slow', 'fast'"),
        ({"on": "2027-02-31"}, "on: Input should be a valid date"),
        ({"lines": "x" * 100_000}, 'is not of type "array"'),
    ],
)
def test_a_complaint_says_where_and_what(change, complaint):
    said = problem(tool(ship), **SHIPMENT | change)
    assert complaint in said
    assert len(said) < 500


async def test_the_context_is_injected_and_hidden():
    @tool
    async def whoami(context: ToolContext):
        return [context.user, context.idempotency_key]

    assert whoami.spec.parameters["properties"] == {}
    assert "the arguments are: none" in problem(whoami, context={"user": "root"})
    assert (await run(whoami, ToolContext(user="u1", idempotency_key="k"))).result == ["u1", "k"]


async def test_any_parameter_name_and_kind_will_do():
    @tool
    def odd(json: int, /, _title: str, *, title="t", model_config: Annotated[int, Field(gt=0)] = Field(4)):
        return [json, _title, title, model_config]

    assert (await run(odd, json=1, _title="a")).result == [1, "a", "t", 4]
    assert "title" in odd.spec.parameters["properties"]
    assert problem(odd, json=1, _title="a", model_config=0)


async def test_methods_partials_and_wrapped_coroutines():
    class Shop:
        name = "ours"

        @tool(risk="high")
        @tool(effect="read_only")
        def about(self, part: Literal["name"]):
            return getattr(self, part)

    async def add(base: int, extra: int):
        return base + extra

    @functools.wraps(add)
    def logged(*args, **kwargs):
        return add(*args, **kwargs)

    assert (await run(Shop().about, part="name")).result == Shop().about("name") == "ours"
    assert (Shop().about.spec.effect, Shop().about.spec.risk) == ("read_only", "high")
    bound = tool(functools.partial(add, base=40))
    assert (await run(bound, extra=2)).result == (await run(tool(logged), base=40, extra=2)).result == 42
    assert "'base' was unexpected" in problem(bound, base=0, extra=2)
    with pytest.raises(ConfigError, match="from an instance"):
        Toolbox([Shop.about])


async def test_a_json_schema_is_closed_and_the_tool_cannot_change_the_record():
    def append(context: ToolContext, **args):
        args["items"].append({"id": context.user})
        return args

    item = {"type": "object", "properties": {"id": {"type": "string"}}}
    schema = {"properties": {"items": {"type": "array", "items": item}, "meta": {"type": "object"}}}
    declared = tool(append, parameters=schema)
    assert "'x' was unexpected" in problem(declared, items=[{"x": 1}])
    envelope = await run(declared, ToolContext(user="u"), items=[], meta={"free": 1})
    assert (envelope.args["items"], envelope.result["items"]) == ([], [{"id": "u"}])


def test_closing_a_composed_schema_refuses_nothing_that_it_names():
    base = {"type": "object", "properties": {"a": {"type": "integer"}}}
    schema = {"$defs": {"Base": base}, "allOf": [{"$ref": "#/$defs/Base"}, {"properties": {"b": {}}}]}
    declared = tool(lambda **args: args, name="composed", parameters=schema)
    assert problem(declared, a=1, b=2) is None
    assert "'c'" in problem(declared, a=1, c=3)


def test_a_schema_is_never_fetched(site):
    schema = {"properties": {"a": {"$ref": site.on("/schema", {"type": "string"})}}}
    with pytest.raises(ConfigError, match="invalid JSON Schema"):
        tool(lambda a: a, name="remote", parameters=schema)
    assert site.requests == []


async def test_langchain_tools():
    @langchain_tool
    def locate(address: Address) -> dict:
        """Find a place."""
        return {"city": address.city}

    @langchain_tool
    async def double(n: int) -> int:
        """Double it."""
        return 2 * n

    class Shout(BaseTool):
        name: str = "shout"
        description: str = "Shout."

        def _run(self, text: str) -> str:
            return text.upper()

    assert tool(locate).spec.effect == "mutating"
    assert "only digits" in problem(tool(locate), address={"city": "a", "zip": "x"})
    assert (await run(tool(locate), address=SHIPMENT["to"])).result == {"city": "Suzhou"}
    assert (await run(tool(double, effect="read_only"), n=4)).result == 8
    assert (await run(tool(Shout()), text="a")).result == "A"
    assert (await run(tool(StringTool("echo", lambda text: text, "Echo.")), __arg1="a")).result == "a"


async def test_a_handled_langchain_error_is_no_result():
    def fail(n: int):
        """Fail."""
        raise ToolException("inner detail")

    envelope = await run(tool(StructuredTool.from_function(fail, handle_tool_error="No stock.")), n=1)
    assert (envelope.status, envelope.error, envelope.changed_world) == ("failed", "No stock.", False)


def variadic(*words): ...
def opaque(process: subprocess.Popen): ...
def unresolved(thing: "Missing"): ...  # noqa: F821
def 退款(): ...


@langchain_tool
def injected(user: Annotated[str, InjectedToolArg]):
    """Needs a user."""


@pytest.mark.parametrize(
    ("declare", "remedy"),
    [
        (lambda: tool(lambda: 1), "give name="),
        (lambda: tool(退款), "give name="),
        (lambda: tool(ship, name="orders.ship"), "give name="),
        (lambda: tool(ship, name="x" * 65), "up to 64"),
        (lambda: tool("ship"), "as keywords"),
        (lambda: tool(ship, effect="readonly"), "'read_only'"),
        (lambda: tool(ship, efect="read_only"), "no option 'efect'"),
        (lambda: tool(ship, timeout=0), "above 0"),
        (lambda: tool(ship, url_argument="link"), "no parameter 'link'"),
        (lambda: tool(ship, parameters={"type": "array"}), '"type": "object"'),
        (lambda: tool(ship, parameters={"properties": {"a": {"type": "dict"}}}), "invalid JSON Schema"),
        (lambda: tool(variadic), r"\*words"),
        (lambda: tool(opaque), "JSON cannot carry"),
        (lambda: tool(unresolved), "Missing"),
        (lambda: tool(injected), "'user' injected"),
        (lambda: Toolbox([ship, tool(ship)]), "Two tools are called 'ship'"),
        (lambda: Toolbox(["curent_time"]), "try current_time"),
        (lambda: Toolbox(["web_search"]), r"web_search\(SearxNG"),
        (lambda: Toolbox([web_search]), r"web_search\(SearxNG"),
        (lambda: Toolbox(["run_command"]), "allow="),
        (lambda: Toolbox(["mcp_call"]), "MCPServer"),
        (lambda: Toolbox([{"name": "ship"}]), "parameters=schema"),
    ],
)
def test_a_declaration_that_cannot_work_says_so_in_one_line(declare, remedy):
    with pytest.raises(ConfigError, match=remedy) as raised:
        declare()
    assert "\n" not in str(raised.value)


def test_a_toolbox_takes_every_form():
    tools = Toolbox([ship, [current_time, "weather"], "fetch_url"]).tools
    effects = {name: each.spec.effect for name, each in tools.items()}
    assert effects == {"ship": "mutating"} | dict.fromkeys(
        ["current_time", "weather", "fetch_url"], "read_only"
    )


def test_configuring_tools_loads_no_heavy_library():
    program = """if True:
        import sys
        from turnrail.tools.builtins import *
        from turnrail.tools.mcp.config import MCPServer
        from turnrail.tools.toolbox import Toolbox
        Toolbox(["fetch_url", "weather", web_search(DuckDuckGo()), MCPServer("m", command="m", allow=["a"])])
        print({"aiohttp", "ddgs", "langchain_core", "mcp", "numpy", "trafilatura"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_toolbox_loads_only_the_kinds_of_tool_that_it_has():
    program = """if True:
        import asyncio, sys
        from turnrail import tool
        from turnrail.tools.toolbox import Toolbox
        asyncio.run(Toolbox([tool(lambda: 1, name="own"), "current_time"]).start())
        print([name for name in sys.modules if "tools.mcp" in name or "tools.builtins." in name])
    """
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert loaded == "['turnrail.tools.builtins.clock']\n"
