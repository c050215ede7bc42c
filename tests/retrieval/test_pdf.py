"""PDF files."""

import io

import pytest
from pypdf import PdfWriter
from pypdf.generic import (
    IndirectObject,
    NameObject,
    NumberObject,
)

from tests.retrieval.documents import pdf, read, saved
from turnrail import Knowledge
from turnrail.retrieval import readers


def test_a_pdf_is_cited_by_page(tmp_path):
    (tmp_path / "terms.PDF").write_bytes(pdf("Welcome.", "", "Refunds take three days.", password=""))
    [hit] = Knowledge(tmp_path / "terms.PDF").search("refund")
    assert (hit.source, hit.location, hit.text) == ("terms.PDF", "page 3", "Refunds take three days.")


def test_a_page_with_no_text_is_named_and_the_rest_go_in(caplog):
    assert [chunk.location for chunk in readers.read("a.pdf", pdf("Refunds", "", "Returns"))] == [
        "page 1",
        "page 3",
    ]
    assert "a.pdf has no text on page 2" in caplog.text


def test_a_pdf_gives_footnote_marks_broken_words_and_form_fields(tmp_path):
    page = "It costs $25) Tj /F1 7 Tf (1) Tj /F1 12 Tf ( before reim-) Tj 0 -20 Td (bursement."
    (tmp_path / "a.pdf").write_bytes(pdf(page, field=("Owner", "Anna Berg")))
    [hit] = Knowledge(tmp_path / "a.pdf").search("reimbursement")
    assert hit.text == "It costs $25^1 before reim-\nbursement.\n\nOwner: Anna Berg"


@pytest.mark.parametrize("key", ["/F", "/Parent", "/Annots"])
def test_a_hidden_or_dangling_form_field_leaves_the_page_as_it_prints(key):
    writer = PdfWriter(clone_from=io.BytesIO(pdf("It costs $25.", field=("Margin", "40%"))))
    [page] = writer.pages
    field = page.annotations[0].get_object()
    if key == "/Parent":
        del field["/V"]
    owner = page if key == "/Annots" else field
    owner[NameObject(key)] = NumberObject(2) if key == "/F" else IndirectObject(99, 0, writer)
    assert read("a.pdf", saved(writer.write)) == [("page 1", "It costs $25.")]
