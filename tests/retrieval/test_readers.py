"""JSON, HTML, encodings, and files that cannot be read."""

import io
import json
import zipfile

import pytest

from tests.retrieval.documents import pdf, read
from turnrail import Knowledge
from turnrail.core.errors import InputError
from turnrail.retrieval import readers


def bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 20 * 2**20)
    return file.getvalue()


def test_json_gives_a_record_for_each_object():
    data = """{"shop": "Elm", "data": {"orders": [
        {"id": 1, "to": {"city": "Oslo"}, "total": 12.50, "paid": true}]}}"""
    assert read("a.json", data) == [
        ("", "shop: Elm"),
        ("data.orders, item 1", "id: 1\nto.city: Oslo\ntotal: 12.50\npaid: true"),
    ]
    assert read("a.json", '{"A-17": {"tags": ["a", "b"]}}') == [("A-17", "A-17\ntags: a, b")]
    assert read("a.jsonl", '{"q": "Swap?", "a": "Yes \\ud800"}\n\n[1]\n') == [
        ("line 1", "q: Swap?\na: Yes ?"),
        ("line 3", "1"),
    ]


def test_html_is_read_as_a_visitor_sees_it():
    page = """<?xml version="1.0" encoding="UTF-8"?><html>
        <head><title>Help</title><style>p{}</style></head><body>
        <nav>Home</nav><h1>Re<b>turns</b></h1><p>30 <i>days</i>.<script>x()</script> Free.</p>
        <div style="display: none">unseen</div><p hidden>unseen</p><!-- unseen -->
        <h2>Fees</h2><table><tr><th>Zone<th>Size<th>Fee<tr><td rowspan=2>EU<td>S<td>5<tr><td>L<td>8</table>
        <pre>a:\n  b</pre></body></html>"""
    assert read("a.html", page) == [
        ("Help > Returns", "Returns\n30 days. Free."),
        ("Help > Returns > Fees", "Fees\nZone: EU; Size: S; Fee: 5\n\nZone: EU; Size: L; Fee: 8\n\na:\n  b"),
    ]
    assert read("a.html", "<div>" * 1500 + "deep") == [("", "deep")]
    assert read("a.html", "") == []


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("a.pdf", lambda: pdf("x", password="secret"), "encrypted"),
        ("a.pdf", lambda: pdf(""), "OCR"),
        ("a.html", lambda: "<!-- nothing -->", "no text"),
        ("a.pdf", lambda: "plain text", "not a readable .pdf"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        ("a.docx", bomb, "unpacks to 20 MB"),
        ("a.xlsx", lambda: "", "not a readable .xlsx"),
        ("a.txt", lambda: bytes(range(256)) * 4, "not text"),
        ("a.csv", lambda: 'a,b\n1,"open\n2,3\n', "row 2 is never closed"),
        ("a.jsonl", lambda: "{}\n{oops}", "Line 2"),
        ("a.json", lambda: "[" * 100_000, "nested"),
        ("a.json", lambda: json.dumps({"a": 0}).replace("0", '{"a":' * 70 + "1" + "}" * 70), "nested"),
        ("a.html", lambda: "<div>" * 5000 + "lost", "nested"),
    ],
)
def test_a_file_that_cannot_be_read_says_why_in_one_line(name, make, words):
    with pytest.raises(InputError, match=words) as refusal:
        read(name, make())
    assert "\n" not in str(refusal.value)


def test_a_file_past_the_size_limit_is_not_opened(tmp_path):
    with open(tmp_path / "dump.txt", "wb") as file:
        file.truncate(readers.MAX_FILE_BYTES + 1)
    assert Knowledge(tmp_path / "dump.txt").ingest().failed == {"dump.txt": "It is over 256 MB; split it."}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("退款需要三天", "gbk"),
        ("退款需要三天，請耐心等候。", "big5"),
        ("返金には三日かかります。", "shift_jis"),
        ("환불은 3일 걸립니다", "euc-kr"),
    ],
)
def test_east_asian_code_pages_are_told_apart(text, encoding):
    assert [chunk.text for chunk in readers.read("a.txt", text.encode(encoding))] == [text]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<p>It costs $25<sup>1</sup>, from the 1<sup>st</sup>.</p>", "It costs $25^1, from the 1st."),
        ("<p>Now <del>$50</del> $40.</p>", "Now $40."),
        ("<table><tr><th>Colour<td>red<tr><th>Shape<td>round</table>", "Colour: red\nShape: round"),
    ],
)
def test_markup_changes_no_value(page, text):
    assert [chunk.text for chunk in readers.read("a.html", page.encode())] == [text]
