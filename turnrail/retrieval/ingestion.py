"""What has changed between some files and an index, and putting that in."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from turnrail.core.errors import InputError
from turnrail.retrieval import readers
from turnrail.retrieval.chunks import well_formed
from turnrail.retrieval.files import File, Scan, is_under, spellings
from turnrail.retrieval.labels import Rules, labels_for
from turnrail.retrieval.manifest import Document, Labels, Manifest, digest
from turnrail.retrieval.moves import follow, is_vouched_for
from turnrail.retrieval.results import IngestReport, Progress
from turnrail.retrieval.revision import Revision


class Changes(NamedTuple):
    stale: list[Document]
    """Files to look into, each with the name, stamp and labels that it should have."""
    gone: list[str]
    names: list[str]
    """Of all the files."""


def compare(manifest: Manifest, files: Sequence[File], roots: Sequence[str], rules: Rules) -> Changes:
    """Opens no file."""
    by_path = {document.path: document for document in manifest.documents if document.path}
    taken = {document.name: document.path for document in manifest.documents}
    changes = Changes([], [], [])
    for file in files:
        known = by_path.get(file.path)
        name = known.name if known else next(each for each in spellings(file) if _is_free(each, file, taken))
        taken[name] = file.path
        changes.names.append(name)
        if known and known.held_for and not is_vouched_for(file.path, known.held_for, rules):
            continue
        labels = labels_for(file.path, rules) or (known.labels if known else Labels())
        if not known or known.held_for or (known.stamp, known.labels) != (file.stamp, labels):
            changes.stale.append(Document(name, "", labels, file.path, file.stamp))
    present = set(changes.names)
    for other in (document for document in by_path.values() if document.name not in present):
        if is_under(other.path, roots):
            changes.gone.append(other.name)
        elif rules == manifest.rules or other.held_for:
            continue
        elif (ruled := labels_for(other.path, rules)) and ruled != other.labels:
            # A link from elsewhere into a path whose labels have just changed.
            changes.names.append(other.name)
            changes.stale.append(Document(other.name, "", ruled, other.path, other.stamp))
    return changes


def apply(
    revision: Revision, files: Sequence[File], roots: Sequence[str], rules: Rules, progress: Progress
) -> tuple[Changes, Rules]:
    """Put the changes into the revision. Gives them, and the rules once they have followed moved files."""
    manifest = revision.base.manifest
    changes = compare(manifest, files, roots, rules)
    moves = follow(revision.base.documents, changes.stale, rules)
    if moves.rules != rules:
        changes = compare(manifest, files, roots, moves.rules)
    changes.gone.extend(sorted(set(moves.left).difference(changes.names, changes.gone)))
    for name in changes.gone:
        del revision.documents[name]
    for done, document in enumerate(changes.stale):
        progress("reading", done, len(changes.stale))
        if document.name in moves.held:
            revision.put(moves.held[document.name], [])
        else:
            _read(revision, document)
    progress("reading", len(changes.stale), len(changes.stale))
    return changes, moves.rules


def add_texts(revision: Revision, texts: Mapping[str, str], labels: Labels) -> None:
    from turnrail.retrieval.readers.markup import markdown_chunks

    for name, text in texts.items():
        text = well_formed(text)
        document = Document(name, digest(text.encode()), labels)
        if (known := revision.documents.get(name)) and known.path:
            raise InputError(f"The index has a file named {name!r}; give the text another source name.")
        document = document._replace(labels=labels.over(known.labels if known else None))
        if not _kept(revision, document):
            revision.put(document, list(markdown_chunks(text)))


def report(
    before: Mapping[str, Document], after: Mapping[str, Document], changes: Changes, found: Scan
) -> IngestReport:
    failed = {name: after[name].problem for name in changes.names if after[name].problem}
    read = [after[each.name] for each in changes.stale if each.name not in failed]
    added = [each.name for each in read if each.name not in before]
    updated = [
        each.name for each in read if each.name in before and before[each.name].version != each.version
    ]
    return IngestReport(
        added=tuple(added),
        updated=tuple(updated),
        removed=tuple(changes.gone),
        unchanged=len(changes.names) - len(added) - len(updated) - len(failed),
        failed=found.failed | failed,
        skipped=tuple(found.skipped),
        chunks=sum(document.size for document in after.values()),
    )


def _read(revision: Revision, document: Document) -> None:
    try:
        data = readers.load(Path(document.path))
        document = document._replace(digest=digest(data))
        if not _kept(revision, document):
            revision.put(document, readers.read(document.name, data))
    except InputError as error:
        revision.put(document._replace(problem=well_formed(str(error))), [])


def _kept(revision: Revision, document: Document) -> bool:
    """Keep the chunks of a document that was only touched or moved."""
    known = revision.documents.get(document.name)
    if known is None or known.version != document.version:
        return False
    revision.documents[document.name] = known._replace(path=document.path, stamp=document.stamp)
    return True


def _is_free(name: str, file: File, taken: Mapping[str, str]) -> bool:
    """A name passes to a new path when its file has moved there, or is the same file by another way."""
    if name not in taken:
        return True
    holder = taken[name]
    return bool(holder) and (not os.path.exists(holder) or os.path.samefile(holder, file.path))
