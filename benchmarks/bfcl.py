"""Tool-call accuracy of the embedded model on BFCL, through Turnrail and through plain `bind_tools`.

    python benchmarks/bfcl.py FOLDER_WITH_EXAMPLES_JSONL

Both use one llama.cpp server at temperature 0, and only a case's first reply is graded. To save time, a
reply that opens with prose is stopped and counts as no call.
"""

import argparse
import asyncio
import json
import os
import random
import re
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import permutations
from pathlib import Path

from langchain_openai import ChatOpenAI

from turnrail import Agent, tool
from turnrail.core.errors import Fault
from turnrail.core.states import Actor
from turnrail.models.embedded import EmbeddedModel

SAMPLE = {"simple_python": 40, "irrelevance": 30, "multiple": 15, "parallel": 15}
HELD_FOR_TUNING = 12
"""The last cases of each category. The prompt and the manifest's threshold were tuned on these alone."""
MAX_TOKENS = 200
PROSE_CHARS = 24
TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def sample(folder, seed, share):
    by_category = defaultdict(list)
    for line in (folder / "examples.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        by_category[case["category"]].append(case)
    chooser = random.Random(seed)
    cases = [
        case
        for category, count in SAMPLE.items()
        for case in chooser.sample(by_category[category][:-HELD_FOR_TUNING], max(1, round(count * share)))
    ]
    chooser.shuffle(cases)
    return cases


def json_schema(node):
    """BFCL spells its types as Python does."""
    schema = {key: value for key, value in node.items() if key not in ("type", "optional")}
    if node.get("type", "any") != "any":
        schema = {"type": TYPES.get(node["type"], node["type"]), **schema}
    if "properties" in node:
        schema["properties"] = {name: json_schema(each) for name, each in node["properties"].items()}
    if "items" in node:
        schema["items"] = json_schema(node["items"])
    return schema


def declarations(case):
    return [
        {**each, "name": each["name"].replace(".", "_"), "parameters": json_schema(each["parameters"])}
        for each in case["function"]
    ]


def same(value, wanted):
    """As in BFCL's checker, case, spaces and some punctuation do not count in a string."""
    if isinstance(wanted, dict):
        return isinstance(value, dict) and arguments_match(value, wanted)
    if isinstance(wanted, list):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(same, value, wanted))
    if isinstance(wanted, str) and isinstance(value, str):
        return (
            len({re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"') for text in (value, wanted)}) == 1
        )
    return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)


def arguments_match(args, options):
    """`options` lists the right values of each argument; "" among them lets it be left out."""
    return args.keys() <= options.keys() and all(
        any(same(args[name], each) for each in allowed) if name in args else "" in allowed
        for name, allowed in options.items()
    )


def is_right(calls, case):
    truth = [next(iter(each.items())) for each in case.get("ground_truth") or ()]
    return len(calls) == len(truth) and any(
        all(
            name == wanted.replace(".", "_") and arguments_match(args, options)
            for (name, args), (wanted, options) in zip(order, truth, strict=True)
        )
        for order in permutations(calls)
    )


class FirstReply:
    """Lends the running model to one agent, keeps its first reply, and ends the turn there."""

    def __init__(self, model):
        self.model, self.reply = model, None
        self.capabilities, self.secrets, self.count_tokens = model.capabilities, (), model.count_tokens

    def missing(self):
        return None

    async def start(self):
        """The benchmark owns the server."""

    stop = start

    async def complete(self, request, listener=None):
        if otherwise := request.prompt.otherwise:
            request = replace(request, prompt=request.prompt.but(otherwise=otherwise.but(max_tokens=1)))
        self.reply = await self.model.complete(request)
        raise Fault("graded", "The first reply is all that is graded.", Actor.LLM)


async def through_turnrail(model, case, store):
    lent = FirstReply(model)
    tools = [tool(lambda **_: None, effect="read_only", **each) for each in declarations(case)]
    async with Agent(lent, tools=tools, store=store) as agent:
        turn = await agent.arun(case["question"][0][-1]["content"])
    if lent.reply is None:
        raise SystemExit(f"{case['id']}: {turn.error}")
    if lent.reply.broken_markup:
        return [("(unreadable call)", {})]
    return [(call.tool, call.args) for call in lent.reply.calls]


async def through_bind_tools(model, case):
    server = model.server
    chat = ChatOpenAI(model=model.name, base_url=f"{server.url}/v1", api_key=server.key, temperature=0)
    bound = chat.bind_tools(declarations(case), max_tokens=MAX_TOKENS)
    reply, stream = None, bound.astream(case["question"][0][-1]["content"])
    async for chunk in stream:
        reply = chunk if reply is None else reply + chunk
        if len(reply.text) > PROSE_CHARS and not reply.tool_call_chunks:
            break
    await stream.aclose()
    return [(call["name"], call["args"]) for call in reply.tool_calls]


async def main(options):
    cases = sample(options.folder, options.seed, options.share)
    model = EmbeddedModel(options.model, max_tokens=MAX_TOKENS)
    if model.missing():
        await model.download()
    await model.start()
    right = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, open(options.log or os.devnull, "a+") as log:
        log.seek(0)
        done = {(side, case): calls for side, case, calls in map(json.loads, log)}
        # One side after the other, so that each keeps the server's prompt cache.
        for side, ask in (
            ("Turnrail", lambda case: through_turnrail(model, case, Path(scratch) / "turns.db")),
            ("bind_tools", lambda case: through_bind_tools(model, case)),
        ):
            for case in cases:
                if (calls := done.get((side, case["id"]))) is None:
                    calls = await ask(case)
                    print(json.dumps([side, case["id"], calls]), file=log, flush=True)
                right[case["category"], side].append(verdict := is_right(calls, case))
                print(side, case["id"], "right" if verdict else "wrong", calls, file=sys.stderr)
    await model.stop()
    print("| Category | Cases | Turnrail | `bind_tools` |\n|---|---|---|---|")
    for category in SAMPLE:
        ours, plain = right[category, "Turnrail"], right[category, "bind_tools"]
        print(f"| `{category}` | {len(ours)} | {sum(ours) / len(ours):.0%} | {sum(plain) / len(plain):.0%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", help="a hub id or GGUF file; the default model if left out")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--share", type=float, default=1.0, help="of the 100 cases")
    parser.add_argument("--log", help="a file of the replies so far, from which a stopped run goes on")
    asyncio.run(main(parser.parse_args()))
