"""Making files in memory, and reading them back as pairs of a location and a text."""

import io

from pypdf import PdfWriter
from pypdf.generic import (
    DictionaryObject,
    NameObject,
    StreamObject,
    TextStringObject,
)

from turnrail.retrieval import readers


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
