"""Word and PowerPoint files."""

import docx
import pptx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls

from tests.retrieval.documents import read, saved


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
