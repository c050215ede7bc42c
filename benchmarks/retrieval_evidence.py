"""What a turn is given by `Knowledge.find`: the cost and the gain of dropping weak hits, and of rewriting.

    python benchmarks/retrieval_evidence.py DATA/cranfield DATA/xquad-en DATA/xquad-zh DATA/cmrc2018

"Off topic" asks each set the queries of the other sets in its script. "Three documents" asks a sample of
queries of an index that holds one right document and two others.
"""

import argparse
import asyncio
import random
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from retrieval_sets import DataSet, load

from turnrail import Knowledge
from turnrail.core.evidence import Findings
from turnrail.core.tokens import estimate_tokens

# Model-written.
ENGLISH_TALK = "Hi|Hello!|Hi there|How are you?|Good morning|Thanks!|Thank you, bye|OK|Who are you?|Cheers"
CHINESE_TALK = "你好|您好！|在吗？|早上好|谢谢|谢谢你，再见|好的|你是谁？|嗨|你好吗？"
SAMPLE = 100


def is_latin(data: DataSet) -> bool:
    return mean(text.isascii() for text in data.queries.values()) > 0.5


def share(flags: Iterable[object]) -> str:
    values = list(map(bool, flags))
    return f"{mean(values):.1%}" if values else "-"


def mean_tokens(results: Iterable[Iterable]) -> str:
    return f"{mean(sum(estimate_tokens(hit.text) for hit in hits) for hits in results):.0f}"


async def find_all(knowledge: Knowledge, queries: Iterable[str]) -> list[Findings]:
    return [await knowledge.find([query], groups=()) for query in queries]


async def in_small_indexes(data: DataSet) -> list[tuple[bool, bool]]:
    rng, results = random.Random(0), []
    for key in rng.sample(sorted(data.queries), min(SAMPLE, len(data.queries))):
        right = max(data.gains[key], key=data.gains[key].get)
        with Knowledge() as knowledge:
            knowledge.add_texts(
                {name: data.texts[name] for name in (right, *rng.sample(sorted(data.texts), 2))}
            )
            [found] = await find_all(knowledge, [data.queries[key]])
        results.append((any(each.source == right for each in found.evidence), found.needs_rewrite))
    return results


async def measure(data: DataSet, others: list[DataSet], knowledge: Knowledge) -> dict[str, str]:
    knowledge.add_texts(data.texts)
    found = await find_all(knowledge, data.queries.values())
    plain = [knowledge.search(query, 4) for query in data.queries.values()]
    gains = [data.gains[key] for key in data.queries]
    right = [any(each.source in gain for each in f.evidence) for f, gain in zip(found, gains, strict=True)]
    foreign = [
        q for other in others if is_latin(other) == is_latin(data) for q in list(other.queries.values())[:300]
    ]
    off_topic = await find_all(knowledge, foreign)
    small_talk = await find_all(knowledge, (ENGLISH_TALK if is_latin(data) else CHINESE_TALK).split("|"))
    small = await in_small_indexes(data)
    return {
        "Right document in the plain top 4": share(
            any(h.source in g for h in hits) for hits, g in zip(plain, gains, strict=True)
        ),
        "Right document in the evidence": share(right),
        "Tokens in the plain top 4": mean_tokens(plain),
        "Tokens in the evidence": mean_tokens(f.evidence for f in found),
        "Rewrite asked, right document found": share(
            f.needs_rewrite for f, ok in zip(found, right, strict=True) if ok
        ),
        "Rewrite asked, right document missed": share(
            f.needs_rewrite for f, ok in zip(found, right, strict=True) if not ok
        ),
        "Off topic: no evidence": share(not f.evidence for f in off_topic),
        "Off topic: rewrite asked": share(f.needs_rewrite for f in off_topic),
        "Small talk: no evidence": share(not f.evidence for f in small_talk),
        "Small talk: rewrite asked": share(f.needs_rewrite for f in small_talk),
        "Three documents: right one in the evidence": share(ok for ok, _ in small),
        "Three documents: rewrite asked": share(asked for _, asked in small),
    }


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="data sets in BEIR layout")
    args = parser.parse_args()
    sets = [load(folder) for folder in args.folders]
    columns = [await measure(data, [each for each in sets if each is not data], Knowledge()) for data in sets]
    print(f"| | {' | '.join(data.name for data in sets)} |\n|---|{'---|' * len(sets)}")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(column[name] for column in columns)} |")


if __name__ == "__main__":
    asyncio.run(main())
