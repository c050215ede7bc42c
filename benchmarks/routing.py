"""The cost of planning, and how well an embedder routes among many tools. Takes a folder of BFCL examples."""

import asyncio
import json
import time
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import click

from turnrail import Route, Router, ToolSpec
from turnrail.core.messages import Capabilities
from turnrail.core.setup import Setup
from turnrail.core.turn import Request
from turnrail.nodes.planner.plan import make_plan
from turnrail.prompts.library import load_sources

THRESHOLDS = (0.3, 0.4, 0.5, 0.6)


def plan_microseconds(setup: Setup, repeats: int = 20_000) -> float:
    """With no router, and spans that record nothing."""
    request, capabilities, route = Request(text="Hi", session="s"), Capabilities(model="m"), Route()
    span = nullcontext(SimpleNamespace(set=dict))
    started = time.process_time()
    for _ in range(repeats):
        make_plan(request, setup, capabilities, route, lambda _: span)
    return (time.process_time() - started) / repeats * 1e6


async def routes(embedder: str, setup: Setup, examples: list[dict]) -> list[Route]:
    router = Router(embedder=embedder, thresholds={"embedder": 0})
    requests = (Request(text=each["question"][0][-1]["content"], session="s") for each in examples)
    found = [await router.route(request, setup, (), None) for request in requests]
    if broken := next((route for route in found if route.layer != "embedder"), None):
        raise click.ClickException(broken.notes[0])
    return found


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--embedder", default="local:Xenova/all-MiniLM-L6-v2", show_default=True)
def main(folder: Path, embedder: str) -> None:
    examples = map(json.loads, (folder / "examples.jsonl").read_text(encoding="utf-8").splitlines())
    examples = [each for each in examples if each["category"] == "simple_python"]
    tools = {tool["name"]: tool["description"] for each in examples for tool in each["function"]}
    specs = [ToolSpec(name=name, description=text, parameters={}) for name, text in tools.items()]
    setup = Setup(tools=specs, prompts=load_sources())
    click.echo(
        f"{len(examples)} requests, {len(tools)} tools; a plan takes {plan_microseconds(setup):.0f} µs of CPU"
    )
    found = asyncio.run(routes(embedder, setup, examples))
    for threshold in THRESHOLDS:
        kept = [
            example["function"][0]["name"] in route.candidates
            for example, route in zip(examples, found, strict=True)
            if route.confidence >= threshold
        ]
        click.echo(f"threshold {threshold}: decides {len(kept)}, and keeps the right tool in {sum(kept)}")


if __name__ == "__main__":
    main()
