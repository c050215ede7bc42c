"""A real overflow and a real truncation, recovered on llama.cpp.

    python benchmarks/embedded_recovery.py [--model HUB_ID_OR_FILE]

Exits with 1 unless both faults happen and both turns commit.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from turnrail import Agent, Auditor, Knowledge
from turnrail.core.states import Trigger
from turnrail.models.embedded import EmbeddedModel


def overflow(name, store):
    """Each digit is a token, four times what the estimate says, so the server refuses the first request."""
    serials = " ".join(str(7919 * number**3).zfill(15) for number in range(1, 45))
    knowledge = Knowledge(rewrite="off")
    knowledge.add_texts({"stock.txt": f"The warehouse is in Leeds. It holds the serial numbers {serials}."})
    model = EmbeddedModel(name, context_window=768, max_tokens=64)
    with Agent(model, knowledge=knowledge, auditor=Auditor(claims="off"), store=store) as agent:
        return agent.run("In which city is the warehouse?")


def truncation(name, store):
    with Agent(EmbeddedModel(name, max_tokens=6), store=store) as agent:
        return agent.run("What is the capital of France?")


def recovered(turn, trigger):
    print(f"\n{trigger}: {turn.outcome}, answer {turn.answer!r}")
    print("  " + ", ".join(step.trigger for step in turn.recording.turn.steps))
    for entry in turn.recording.entries:
        if entry.kind == "reply":
            print(f"  {entry.key}: {entry.error.message if entry.error else repr(text_of(entry.value))}")
    return turn.outcome == "committed" and turn.recording.turn.count(trigger) > 0


def text_of(reply):
    return reply["text"] if isinstance(reply, dict) else reply.text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    name = parser.parse_args().model
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch) / "turns.db"
        results = [
            recovered(overflow(name, store), Trigger.CONTEXT_OVERFLOW),
            recovered(truncation(name, store), Trigger.TRUNCATED),
        ]
    sys.exit(not all(results))
