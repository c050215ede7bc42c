"""Wall time of each feature on small and large inputs, through the API, the command line and the server.

python -m benchmarks.features
"""

import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx
from langgraph_sdk import get_sync_client
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from turnrail import Agent, Auditor, Knowledge, Model, replay, tool
from turnrail.store import Tx
from turnrail.testing import ScriptedModel, ScriptedServer, call


def report(label: str, work, repeats: int = 5) -> None:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    print(f"| {label} | {median(seconds) * 1000:,.0f} ms |", flush=True)


def command(*words):
    return lambda: subprocess.run(
        [sys.executable, "-m", "turnrail", *map(str, words)], check=True, capture_output=True
    )


def committed(agent: Agent, text: str = "Go."):
    turn = agent.run(text)
    if turn.outcome != "committed":
        raise SystemExit(f"A turn ended {turn.outcome}: {turn.error}")
    return turn


def many_tools(folder: Path) -> None:
    def find(name: str, limit: int = 10) -> dict:
        """Find records by name."""
        return {"name": name, "found": limit}

    def declared(count):
        return [tool(find, name=f"find_{number}", effect="read_only") for number in range(count)]

    report("declare 200 tools", lambda: declared(200))
    for count in (2, 200):
        with ScriptedServer(call("find_1", name="a"), "Done.", repeat=True) as server:
            model = Model("m", base_url=server.url)
            with Agent(
                model, tools=declared(count), store=folder / "a.db", auditor=Auditor(claims="lexical")
            ) as agent:
                report(f"a turn with {count} declared tools", lambda: committed(agent), 21)


def large_result(folder: Path) -> None:
    rows = [{"id": f"A-{number}", "total": number / 4, "note": "packed " * 8} for number in range(50_000)]

    @tool(effect="read_only")
    def orders() -> list:
        """List the orders."""
        return rows

    model = ScriptedModel(call("orders"), "Order A-8 has a total of 2.", repeat=True)
    with Agent(model, tools=[orders], store=folder / "a.db") as agent:
        report("a turn with a 5 MB tool result", lambda: committed(agent))
        turn = committed(agent)
        report("its trace", lambda: turn.trace)
        report("its export", lambda: turn.export(folder / "case.zip"))
    report("its replay", lambda: replay(folder / "case.zip"))
    report("`turnrail replay` of it", command("replay", folder / "case.zip"), 3)


def write_pdf(path: Path, pages: int) -> None:
    rng, writer = random.Random(1), PdfWriter()
    words = ["".join(rng.choices("aeioubdfgklmnprst", k=6)) for _ in range(5000)]
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for _ in range(pages):
        page, text = writer.add_blank_page(595, 842), DecodedStreamObject()
        lines = " ".join(f"({' '.join(rng.choices(words, k=12))}.) '" for _ in range(45))
        text.set_data(f"BT /F1 10 Tf 14 TL 50 800 Td {lines} ET".encode())
        page.replace_contents(text)
        fonts = DictionaryObject({NameObject("/F1"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    writer.write(path)


def documents(folder: Path) -> None:
    for pages in (5, 500):
        write_pdf(pdf := folder / f"{pages}.pdf", pages)
        index = folder / f"index-{pages}"
        report(f"`turnrail ingest` of a {pages}-page PDF", command("ingest", pdf, "--index", index), 1)
    report("the same again, unchanged", command("ingest", pdf, "--index", index), 3)
    knowledge = Knowledge(pdf, index=index)
    report("a search of it", lambda: knowledge.search("bakers in the dark"), 21)
    report("`turnrail search` of it", command("search", "bakers", "--index", index), 3)
    with ScriptedServer("I do not know.", repeat=True) as server:
        flags = ["--model", "m", "--base-url", server.url, "--store", folder / "a.db"]
        report("`turnrail ask` on an endpoint, start to exit", command("ask", "Hi", *flags), 3)


def served(folder: Path) -> None:
    """Through `turnrail studio`, whose in-memory server adds a queue and checkpoints of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with ScriptedServer("I do not know.", repeat=True, side_calls=True) as model:
        flags = ["--model", "m", "--base-url", model.url, "--docs", "500.pdf", "--index", "index-500"]
        words = [sys.executable, "-m", "turnrail", "studio", "--no-browser", "--port", str(port), *flags]
        server = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            client, thread = get_sync_client(url=f"http://127.0.0.1:{port}"), None
            while thread is None and server.poll() is None:
                time.sleep(0.2)
                with suppress(httpx.TransportError):
                    thread = client.threads.create()["thread_id"]
            question = {"messages": [{"role": "user", "content": "Hi"}]}
            label = "a turn over that PDF through `turnrail studio`"
            report(label, lambda: client.runs.wait(thread, "agent", input=question), 11)
        finally:
            server.terminate()
            server.wait()


def copy_turn(tx: Tx, turn: str, count: int) -> None:
    """Each copy is the only turn of a session of its own."""
    numbers = (
        f"(WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {count}) SELECT n FROM c)"
    )
    tx.run(
        "INSERT INTO turns SELECT 't' || n, 's' || n, base, setup, status, cancel, batches, started_at, "
        f"question, state FROM turns, {numbers} WHERE id = ?",
        turn,
    )
    tx.run(
        f"INSERT INTO batches SELECT 't' || n, seq, tape, checkpoints FROM batches, {numbers} WHERE turn = ?",
        turn,
    )
    tx.run(f"INSERT INTO sessions SELECT 's' || n, '', 't' || n, 0, NULL, NULL, n FROM {numbers}")


def full_store(folder: Path) -> None:
    store = folder / "full.db"
    with Agent(ScriptedModel("Hello.", repeat=True), store=store) as agent:
        turn = committed(agent)
        report("a turn, on an empty store", lambda: committed(agent), 21)
        agent.store.write(copy_turn, turn.id, 100_000)
        report("a turn, on 100,000 stored turns", lambda: committed(agent), 21)
    for words in (["sessions"], ["approvals"], ["trace", turn.id], ["checkpoints", turn.id], ["recover"]):
        report(f"`turnrail {words[0]}` there", command(*words, "--store", store), 3)
    report("`turnrail prune` of them all", command("prune", "--older-than", "0", "--store", store), 1)


if __name__ == "__main__":
    print("| Feature | Median wall time |\n|---|---:|")
    report("`turnrail --help`", command("--help"))
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (many_tools, large_result, documents, served, full_store):
            measure(Path(scratch))
