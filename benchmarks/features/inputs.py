"""Large inputs, made on the spot."""

import random
from pathlib import Path

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from turnrail.store import Tx


def write_pdf(path: Path, pages: int) -> str:
    """Gives the last line of its last page."""
    rng, writer = random.Random(1), PdfWriter()
    words = ["".join(rng.choices("aeioubdfgklmnprst", k=6)) for _ in range(5000)]
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for _ in range(pages):
        page, text = writer.add_blank_page(595, 842), DecodedStreamObject()
        lines = [" ".join(rng.choices(words, k=12)) for _ in range(45)]
        shown = " ".join(f"({line}.) '" for line in lines)
        text.set_data(f"BT /F1 10 Tf 14 TL 50 800 Td {shown} ET".encode())
        page.replace_contents(text)
        fonts = DictionaryObject({NameObject("/F1"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    writer.write(path)
    return lines[-1]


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
