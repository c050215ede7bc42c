"""What the audit does to a small model's answers: right, wrong and refused, with the audit off and on.

    python benchmarks/audit_xquad.py DATA/xquad-en

Each question is one turn over the whole corpus. With the audit off the answer would be that turn's first
draft, so one turn gives both columns. An answer is right if it holds every word of the reference
answer but the articles. It is refused if the turn ends with no answer, or with one that asserts nothing.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from turnrail import Agent, Knowledge, Model
from turnrail.audit.draft import Draft


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - {"a", "an", "the"}


def grade(answer: str | None, reference: str) -> str:
    if answer and words(reference) <= words(answer):
        return "right"
    return "wrong" if answer and Draft(answer).statements else "refused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--skip", type=int, default=0, help="leave out the first few, to go on with a run")
    parser.add_argument("--model", help='"local:..." or a name at --base-url; by default the embedded model')
    parser.add_argument("--base-url")
    options = parser.parse_args()
    questions = read_lines(options.folder / "queries.jsonl")
    random.Random(0).shuffle(questions)
    model = Model(options.model, base_url=options.base_url) if options.base_url else options.model
    off, on = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        knowledge = Knowledge(index=Path(folder, "index"), rewrite="off")
        knowledge.add_texts({row["_id"]: row["text"] for row in read_lines(options.folder / "corpus.jsonl")})
        with Agent(model, knowledge=knowledge, store=Path(folder, "agent.db")) as agent:
            for number, question in list(enumerate(questions, 1))[options.skip : options.questions]:
                turn, reference = agent.run(question["text"]), question["metadata"]["answer"]
                attempts = turn.recording.turn.attempts
                first = attempts[0].draft if attempts else None
                grades = grade(first, reference), grade(turn.answer, reference)
                off[grades[0]] += 1
                on[grades[1]] += 1
                print(f"{number}. off: {grades[0]}, on: {grades[1]}. {question['text']} ({reference})")
                for attempt in attempts:
                    issues = [f"{issue.code}: {issue.span}" for issue in attempt.verdict.issues]
                    print(f"    {attempt.draft!r} {issues or 'passed'}")
                print(f"    {turn.error.message}\n" if turn.error else "", end="", flush=True)
    print("\n| Audit | Right | Wrong | Refused |\n|---|---|---|---|")
    for name, counts in (("off", off), ("on", on)):
        print(f"| {name} | {counts['right']} | {counts['wrong']} | {counts['refused']} |")


if __name__ == "__main__":
    main()
