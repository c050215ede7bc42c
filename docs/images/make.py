"""Make the screenshots from real turns of the example shop, on a scripted model.

Run it from the repository's root: python -m docs.images.make
"""

import io
import runpy
import shutil
import tempfile
import time
from pathlib import Path

from PIL import Image

from tests.trace.browser import chromium
from turnrail import Knowledge
from turnrail.evals import Case, run_evals
from turnrail.evals.dashboard import dashboard_page
from turnrail.graph.table import TABLE
from turnrail.testing import ScriptedServer, call
from turnrail.trace.pages import trace_page

HERE = Path(__file__).parent

# By name: the tag, the question, the tool and order that it needs, and a right answer with its key words.
CASES = {
    "return-period": (
        "policy",
        "How long do I have to return an item?",
        None,
        "Within 30 days of delivery.",
        "30",
    ),
    "opened-tea": ("policy", "Can I return opened tea?", None, "Opened tea cannot be returned.", "cannot"),
    "refund-time": ("policy", "How long does a refund take?", None, "A refund takes 5 business days.", "5"),
    "status": ("orders", "Where is A-1002?", "look_up_order A-1002", "Order A-1002 has shipped.", "shipped"),
    "price": ("orders", "What did A-1003 cost?", "look_up_order A-1003", "Order A-1003 cost $79.00.", "79"),
    "refund-teapot": (
        "refunds",
        "Refund A-1001.",
        "refund_order A-1001",
        "Order A-1001 is refunded.",
        "refunded",
    ),
    "refund-kettle": (
        "refunds",
        "Refund A-1003.",
        "refund_order A-1003",
        "Order A-1003 is refunded.",
        "refunded",
    ),
    "greeting": ("small-talk", "Hello!", None, "Hello! How can I help?", "help"),
}
# The cases on which each version of the script gives up.
VERSIONS = {
    "v1": ("opened-tea", "price", "refund-teapot", "refund-kettle"),
    "v2": ("opened-tea", "price", "refund-kettle"),
    "v3": ("opened-tea", "price"),
    "v4": ("price",),
    "v5": (),
    "v6": ("refund-kettle",),
}


def trace(shop):
    script = (
        call("look_up_order", order_id="A-1001"),
        call("refund_order", order_id="A-1001"),
        "Order A-1001 is refunded: $43.00. A refund takes 5 business days to reach your account.",
        "Order A-1001 is refunded: $34.00. A refund takes 5 business days to reach your account.",
    )
    with ScriptedServer("Hello!", *script, delay=0.03) as server, shop.variant(model=server.model()) as agent:
        agent.run("Hello!")
        question = (
            "This is ann@example.org. Refund my broken teapot, order A-1001. How long does a refund take?"
        )
        turn = agent.run(question, session="support-412", user="customer-88")
        time.sleep(4)
        turn = agent.resume(
            turn.id, {turn.pending[0].id: "approve"}, by="supervisor-2", reason="Photo checked."
        )
        return trace_page(turn.trace, TABLE)


def dashboard(shop):
    cases, runs = [], []
    for name, (tag, question, tool, _, words) in CASES.items():
        expect = {"calls": tool.split()[:1] if tool else [], "contains": words}
        cases.append(Case(name=name, tags=tag, question=question, expect=expect))
    for version, failing in VERSIONS.items():
        script = []
        for name, (_, _, tool, answer, _) in CASES.items():
            calls = [call(tool.split()[0], order_id=tool.split()[1])] if tool else []
            script += ["Sorry, I don't know."] if name in failing else [*calls, answer]
        with ScriptedServer(*script, delay=0.03) as server:
            runs.append(run_evals(cases, shop.variant(model=server.model()), version=version, concurrency=1))
    return dashboard_page(runs)


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        copy = shutil.copytree(
            HERE.parents[1] / "examples/shop", Path(folder, "shop"), ignore=shutil.ignore_patterns("*.db*")
        )
        shop = runpy.run_path(str(copy / "agent.py"))["agent"].variant(
            knowledge=Knowledge(copy / "handbook", rewrite="off")
        )
        for make, until in ((trace, "#audit"), (dashboard, "#worsened")):
            page = Path(folder, f"{make.__name__}.html")
            page.write_text(make(shop), encoding="utf-8")
            browser.open(page)
            picture = Image.open(io.BytesIO(browser.screenshot(until))).convert("RGB")
            picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(
                HERE / f"{page.stem}.png", optimize=True
            )


if __name__ == "__main__":
    main()
