import csv
import datetime
import io
import json
import zipfile

import docx
import openpyxl
import pptx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font
from pypdf import PdfWriter
from pypdf.generic import (
    DictionaryObject,
    IndirectObject,
    NameObject,
    NumberObject,
    StreamObject,
    TextStringObject,
)

from turnrail import Knowledge
from turnrail.core.errors import InputError
from turnrail.retrieval import readers

CSV = "sku,name,price\nA-1,Café Müller,12.50\nB-2,Lamp,35\n"
ROWS = ["sku: A-1\nname: Café Müller\nprice: 12.50", "sku: B-2\nname: Lamp\nprice: 35"]


def read(name, data):
    chunks = readers.read(name, data.encode() if isinstance(data, str) else data)
    return [(chunk.location, chunk.text) for chunk in chunks]


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def pdf(*pages, password=None, field=None):
    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    font = names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, stream = writer.add_blank_page(300, 300), StreamObject()
        stream.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        page.replace_contents(stream)
    if field:
        name, value = map(TextStringObject, field)
        writer.add_annotation(0, names(Subtype=NameObject("/Widget"), T=name, V=value))
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 20 * 2**20)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        CSV,
        CSV.replace(",", ";"),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.replace(",", ", "),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r").encode("cp1252"),
        CSV.replace("\n", ",,\n\n"),
        "sep=;\n" + CSV.replace(",", ";"),
        "Prices, spring\n\n" + CSV.replace(",", ";"),
        "Prices,,\nExported,today,\n,,\n" + CSV,
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert [text for place, text in read("prices.csv", data) if place] == ROWS


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    assert read("a.csv", "Prices\n\n" + CSV) == [("", "Prices"), ("row 4", ROWS[0]), ("row 5", ROWS[1])]


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        ("名称,价格\n桌子,12\n".encode("gbk"), ["名称: 桌子\n价格: 12"]),
        (
            "name;price\nLamp, tall;1,5\nDesk;2,5\n",
            ["name: Lamp, tall\nprice: 1,5", "name: Desk\nprice: 2,5"],
        ),
        ("Lamp,35\nDesk,80\n", ["Lamp\n35", "Desk\n80"]),
        (",2023,2024\nEU,5,6\n", ["EU\n2023: 5\n2024: 6"]),
        (",,1,5\n,EU,4,9\n,US,6,12\n", ["EU\n1: 4\n5: 9", "US\n1: 6\n5: 12"]),
        ("2023,2024\n5,6\n", ["2023\n2024", "2023: 5\n2024: 6"]),
        ("2022,2023,2024\n4,5,6\n", ["2022: 4\n2023: 5\n2024: 6"]),
        ("Size,36,38,40\nBoot,4,0,9\n", ["Size: Boot\n36: 4\n38: 0\n40: 9"]),
        ("1,2,3\n4,5,6\n", ["1\n2\n3", "4\n5\n6"]),
        ("Contact,Anna\nOffice,Oslo\n", ["Contact\nAnna", "Contact: Office\nAnna: Oslo"]),
        ("city\nSuzhou\nOslo\n", ["city: Suzhou", "city: Oslo"]),
        ("a,b\n1,2,3\n4,5\n6,7\n", ["a: 1\nb: 2\n3", "a: 4\nb: 5", "a: 6\nb: 7"]),
        ("name\nNuë Fâsö-Veçfôtö\n", ["name: Nuë Fâsö-Veçfôtö"]),
    ],
)
def test_awkward_tables_lose_no_value(data, texts):
    assert [text for _, text in read("a.csv", data)] == texts


CELL = st.text('ab,;"\n 退', min_size=1, max_size=6).filter(str.strip)


@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_csv_writes_is_read_back(rows, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("x", "y", "z"), *rows])
    expected = ["x: {}\ny: {}\nz: {}".format(*map(str.strip, row)) for row in rows]
    assert [text for _, text in read("a.csv", file.getvalue())] == expected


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


def test_a_pdf_is_cited_by_page(tmp_path):
    (tmp_path / "terms.PDF").write_bytes(pdf("Welcome.", "", "Refunds take three days.", password=""))
    [hit] = Knowledge(tmp_path / "terms.PDF").search("refund")
    assert (hit.source, hit.location, hit.text) == ("terms.PDF", "page 3", "Refunds take three days.")


def test_word_gives_headings_tables_and_tracked_insertions():
    document = docx.Document()
    document.add_heading("Refunds", 1)
    paragraph = document.add_paragraph("They take ")
    inserted = docx.oxml.OxmlElement("w:ins")
    inserted.append(paragraph.add_run("three days.")._r)
    paragraph._p.append(inserted)
    paragraph.add_run(" unseen").font.hidden = True
    table = document.add_table(3, 2)
    for place, text in {(0, 0): "Zone", (0, 1): "Fee", (1, 0): "EU", (1, 1): "5", (2, 1): "8"}.items():
        table.cell(*place).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    text = "Refunds\nThey take three days.\n\nZone: EU; Fee: 5\n\nZone: EU; Fee: 8"
    assert read("a.docx", saved(document.save)) == [("Refunds", text)]


def test_slides_give_their_groups_and_notes():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Refunds"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Three days"
    slide.notes_slide.notes_text_frame.text = "Five abroad"
    assert read("a.pptx", saved(deck.save)) == [("slide 2, Refunds", "Refunds\nThree days\n\nFive abroad")]


def test_a_worksheet_gives_values_as_they_are_shown():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Fees"
    sheet.append([])
    sheet.append(["code", "count", "rate", "fee", "since", "note"])
    sheet.append([123, 2.0, 0.07, 0.1 + 0.2, datetime.date(2024, 3, 15), None])
    for cell, form in {"A3": "00000", "C3": "0%", "D3": "[$€-407]#,##0.00"}.items():
        sheet[cell].number_format = form
    hidden = book.create_sheet("Internal")
    hidden.append(["unseen"])
    hidden.sheet_state = "hidden"
    text = "code: 00123\ncount: 2\nrate: 7%\nfee: 0.3 €\nsince: 2024-03-15"
    assert read("a.xlsx", saved(book.save)) == [("Fees, row 3", text)]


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


def test_a_page_with_no_text_is_named_and_the_rest_go_in(caplog):
    assert [chunk.location for chunk in readers.read("a.pdf", pdf("Refunds", "", "Returns"))] == [
        "page 1",
        "page 3",
    ]
    assert "a.pdf has no text on page 2" in caplog.text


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


def test_labels_with_quantities_are_not_taken_for_a_header():
    first, second = readers.read("a.csv", b"Return window,30 days\nWarranty,2 years\n")
    assert "Warranty" not in first.text and "30 days" not in second.text


def test_the_first_of_two_columns_of_words_is_found_as_a_row(tmp_path):
    (tmp_path / "a.csv").write_text("Contact,Anna Berg\nOffice,Oslo\nHours,mornings\n")
    hit = Knowledge(tmp_path / "a.csv").search("Who is the contact?")[0]
    assert (hit.location, hit.text) == ("row 1", "Contact\nAnna Berg")


@pytest.mark.parametrize(
    ("name", "table", "text"),
    [
        ("a.html", "<tr><td>Contact<td>Anna<tr><td>Office<td>Oslo", "Contact; Anna\n\nOffice; Oslo"),
        ("a.html", "<tr><th>Name<th>City<tr><td>Anna<td>Oslo", "Name: Anna; City: Oslo"),
        ("a.html", "<tr><th>Kg<th>1<th>5<tr><td>EU<td colspan=2>4", "Kg: EU; 1: 4; 5: 4"),
        ("a.html", "<tr><th colspan=2>Kg<th>Fee<tr><td colspan=2>1<td>4", "Kg: 1; Fee: 4"),
        (
            "a.html",
            "<tr><th>A<th>B<th>C<tr><td colspan=3>Asia<tr><td rowspan=2 colspan=2>x<td>1<tr><td>2",
            "Asia\n\nA: x; B: x; C: 1\n\nA: x; B: x; C: 2",
        ),
        ("a.md", "| Kg | 1 | 5 |\n|-|-|-|\n| EU | 4 | 9 |", "Kg: EU; 1: 4; 5: 9"),
        (
            "a.md",
            "| Returns | 30 days |\n|-|-|\n| Warranty | 2 years |",
            "Returns; 30 days\n\nWarranty; 2 years",
        ),
    ],
)
def test_each_value_of_a_table_in_prose_stands_under_its_own_name(name, table, text):
    assert read(name, f"<table>{table}</table>" if name == "a.html" else table) == [("", text)]


def worksheet(rows, merged="", bold_row=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged.split():
        book.active.merge_cells(area)
    for cell in book.active[bold_row] if bold_row else ():
        cell.font = Font(bold=True)
    return [text for _, text in read("a.xlsx", saved(book.save))]


def test_a_merged_cell_counts_in_every_row_and_column_that_it_covers():
    rows = [["Fees"], ["Zone", "Size", 2024], [None, None, "H1", "H2"], ["EU", "S", 1, 2], [None, "L", 9]]
    assert worksheet(rows, "A1:D1 A2:A3 B2:B3 C2:D2 A4:A5 C5:D5") == [
        "Fees",
        "Zone: EU\nSize: S\n2024 H1: 1\n2024 H2: 2",
        "Zone: EU\nSize: L\n2024 H1: 9\n2024 H2: 9",
    ]


def test_repeated_column_names_are_told_apart_by_the_cells_merged_over_them():
    rows = [["EU", None, "US"], ["net", "gross", "net", "gross"], [1, 2, 3, 4]]
    assert worksheet(rows, "A1:B1 C1:D1") == ["EU net: 1\nEU gross: 2\nUS net: 3\nUS gross: 4"]


def test_a_merged_heading_takes_no_row_of_data_into_the_header():
    rows = [[None, "Name", None, "Age"], [None, "Ann", "Lee", 30], [None, "Bo", "Ek", 40]]
    assert worksheet(rows, "B1:C1") == ["Name: Ann\nName: Lee\nAge: 30", "Name: Bo\nName: Ek\nAge: 40"]


def test_a_row_that_repeats_a_word_is_not_taken_into_a_merged_header():
    header = ["Country", "Carriers", None, "Tracked", "Insured"]
    rows = [header, ["France", "DHL", "DHL", "Yes", "Yes"], ["Spain", "GLS", "UPS", "Yes", "No"]]
    france, *_ = worksheet([*rows, ["Italy", "BRT", "UPS", "No", "No"]], "B1:C1")
    assert france == "Country: France\nCarriers: DHL\nCarriers: DHL\nTracked: Yes\nInsured: Yes"


def test_a_bold_row_of_numbers_is_a_header():
    assert worksheet([[1, 5, 20], [4, 9, 30]], bold_row=1) == ["1: 4\n5: 9\n20: 30"]


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t xml:space='preserve'>{text}</w:t></w:r>"


def word_row(*texts, properties=""):
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in texts)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{cells}</w:tr>"


BOX = f"<w:txbxContent><w:p>{run('30 crates')}</w:p></w:txbxContent>"
RAISED = run("1", "<w:vertAlign w:val='superscript'/>")
SHOWN = run("Shown", "<w:vanish w:val='false'/>")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (f"<w:p>{run('$25')}{RAISED}</w:p>", "$25^1"),
        (f"<w:p>{run('$50', '<w:strike/>')}{run('$40')}</w:p>", "$40"),
        (f"<w:p>{SHOWN}</w:p>", "Shown"),
        (f"<w:p>{run('5')}<w:del><w:r><w:tab/><w:delText>9</w:delText></w:r></w:del>{run('0')}</w:p>", "50"),
        (
            f"<w:p>{run('Limit 20')}<w:r><mc:AlternateContent xmlns:mc='mc'><mc:Choice>{BOX}</mc:Choice>"
            f"<mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r></w:p>",
            "Limit 20\n\n30 crates",
        ),
        (f"<w:p>{run('Free.')}<w:r><w:footnoteReference w:id='2'/></w:r></w:p>", "Free.\n\nNot abroad."),
        (
            f"<w:tbl>{word_row('Kg', '1', '5', properties='<w:tblHeader/>')}"
            f"<w:sdt><w:sdtContent>{word_row('EU', '4', '9')}</w:sdtContent></w:sdt></w:tbl>",
            "Kg: EU; 1: 4; 5: 9",
        ),
    ],
)
def test_word_is_read_as_it_is_shown(body, text):
    document = docx.Document()
    document.element.body.extend(docx.oxml.parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>"))
    notes = f"<w:footnotes {nsdecls('w')}><w:footnote w:id='2'><w:p>{run('Not abroad.')}</w:p></w:footnote>"
    part = Part(PackURI("/word/footnotes.xml"), "text/xml", f"{notes}</w:footnotes>".encode())
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    assert read("A.DOCX", saved(document.save)) == [("", text)]


def test_a_style_with_an_outline_level_is_a_heading():
    document = docx.Document()
    style = document.styles.add_style("Chapter", docx.enum.style.WD_STYLE_TYPE.PARAGRAPH)
    style.element.get_or_add_pPr().append(docx.oxml.parse_xml(f"<w:outlineLvl {nsdecls('w')} w:val='0'/>"))
    document.add_paragraph("Fees", style)
    document.add_paragraph("None.")
    assert read("a.docx", saved(document.save)) == [("Fees", "Fees\nNone.")]


def test_slides_are_read_as_they_are_shown():
    deck = pptx.Presentation()
    shown, hidden = (deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(2))
    hidden.shapes.add_textbox(0, 0, 9, 9).text = "Draft"
    hidden.element.set("show", "0")
    paragraph = shown.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    for text, style in {"$50": {"strike": "sngStrike"}, "$25": {}, "1": {"baseline": "30000"}}.items():
        piece = paragraph.add_run()
        piece.text = text
        piece.font._element.attrib.update(style)
    table = shown.shapes.add_table(3, 3, 0, 0, 9, 9).table
    for cell, text in zip(table.iter_cells(), ["Kg", "1", "5", "EU", "4", "9", "", "6", ""], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(2, 1).merge(table.cell(2, 2))
    assert read("A.PPTX", saved(deck.save)) == [
        ("slide 1", "$25^1\n\nKg: EU; 1: 4; 5: 9\n\nKg: EU; 1: 6; 5: 6")
    ]


def test_a_pdf_gives_footnote_marks_broken_words_and_form_fields(tmp_path):
    page = "It costs $25) Tj /F1 7 Tf (1) Tj /F1 12 Tf ( before reim-) Tj 0 -20 Td (bursement."
    (tmp_path / "a.pdf").write_bytes(pdf(page, field=("Owner", "Anna Berg")))
    [hit] = Knowledge(tmp_path / "a.pdf").search("reimbursement")
    assert hit.text == "It costs $25^1 before reim-\nbursement.\n\nOwner: Anna Berg"


def test_an_equation_keeps_its_numbers_apart():
    def part(tag, text):
        return f"<m:{tag}><m:r><m:t>{text}</m:t></m:r></m:{tag}>"

    half = f"<m:f>{part('num', 1)}{part('den', 2)}</m:f>"
    power = f"<m:sSup>{part('e', '×10')}{part('sup', 'n+3')}</m:sSup>"
    equation = f"<m:oMath {nsdecls('m')}>{half}{power}</m:oMath>"
    document, deck = docx.Document(), pptx.Presentation()
    document.add_paragraph()._p.append(docx.oxml.parse_xml(equation))
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    box.text_frame.paragraphs[0]._p.append(pptx.oxml.parse_xml(equation))
    assert read("a.docx", saved(document.save)) == [("", "1/2×10^(n+3)")]
    assert read("a.pptx", saved(deck.save)) == [("slide 1", "1/2×10^(n+3)")]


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
