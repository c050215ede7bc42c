"""Tables: CSV, worksheets, and those inside prose."""

import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font

from tests.retrieval.documents import read, saved
from turnrail import Knowledge
from turnrail.retrieval import readers

CSV = "sku,name,price\nA-1,Café Müller,12.50\nB-2,Lamp,35\n"
ROWS = ["sku: A-1\nname: Café Müller\nprice: 12.50", "sku: B-2\nname: Lamp\nprice: 35"]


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
