"""Nothing but an explicit unlabel makes a restricted source public."""

from pathlib import Path

import pytest

from turnrail import Knowledge, Source


@pytest.fixture
def hr(tmp_path):
    (folder := tmp_path / "docs/hr").mkdir(parents=True)
    (folder / "pay.md").write_text("The salary is 90,000.")
    return folder


def is_restricted(knowledge):
    return not knowledge.search("salary") and bool(knowledge.search("salary", groups=["hr"]))


def test_adding_a_tag_keeps_the_groups(hr, tmp_path):
    assert is_restricted(Knowledge(Source(hr, groups=["hr"]), Source(hr, tags=["pay"]), index=tmp_path / "a"))
    assert is_restricted(Knowledge(Source(hr, tags=["money"]), index=tmp_path / "a"))
    assert Knowledge(Source(hr), index=tmp_path / "a").search("salary")


@pytest.mark.parametrize("tags", [[], ["all"]])
def test_a_renamed_folder_keeps_its_groups(hr, tmp_path, tags):
    root = Source(hr.parent, tags=tags) if tags else hr.parent
    Knowledge(root, Source(hr, groups=["hr"]), index=tmp_path / "a").ingest()
    hr.rename(hr.with_name("people"))
    for _ in range(2):
        assert is_restricted(Knowledge(root, index=tmp_path / "a"))


def test_a_replaced_text_keeps_its_groups(tmp_path):
    knowledge = Knowledge(index=tmp_path / "a")
    knowledge.add_texts({"pay": "The salary is 90,000."}, groups=["hr"])
    knowledge.add_texts({"pay": "The salary is 95,000."})
    assert is_restricted(knowledge)


@pytest.fixture
def ingest(hr, tmp_path):
    """Ingests into one index, in which docs/hr is for hr and docs/menu.md is for all."""

    def run(*paths):
        knowledge = Knowledge(*(paths or [hr.parent]), index=tmp_path / "a")
        return knowledge, knowledge.ingest()

    (hr.parent / "menu.md").write_text("Soup on Mondays.")
    run(hr.parent, Source(hr, groups=["hr"]))
    return run


def rewrite(old, new):
    new.parent.mkdir(exist_ok=True)
    old.rename(new).write_text("Each salary rises in May.")
    return new


@pytest.mark.parametrize("name", ["wages.md", "people/pay.md"])
def test_a_renamed_and_edited_file_is_held_back_until_it_is_labelled(hr, ingest, name):
    new = rewrite(hr / "pay.md", hr.parent / name)
    for paths in ([], [], [Source(new, tags=["pay"])], [Source(hr.parent)]):
        knowledge, report = ingest(*paths)
        assert "may be hr/pay.md renamed, which was only for hr" in report.failed[name]
        assert not knowledge.search("salary") and knowledge.search("soup")
    assert is_restricted(ingest(Source(new, groups=["hr"]))[0])
    assert not ingest()[1].failed


def test_a_held_file_stays_held_when_it_moves_again_and_unlabelling_lets_it_in(hr, ingest):
    first = rewrite(hr / "pay.md", hr.parent / "wages.md")
    ingest()
    second = first.rename(hr.parent / "rises.md")
    assert list(ingest()[1].failed) == ["rises.md"]
    assert ingest(Source(second))[0].search("salary")


def test_a_file_is_held_back_when_only_its_new_path_is_ingested(hr, ingest, tmp_path):
    knowledge, report = ingest(rewrite(hr / "pay.md", tmp_path / "wages.md"))
    assert list(report.failed) == ["wages.md"] and not knowledge.search("salary")


def test_new_files_go_in_when_they_expose_nothing(hr, ingest):
    (public := hr.parent / "public").mkdir()
    ingest(Source(public))
    rewrite(hr / "pay.md", hr / "wages.md")
    (public / "hours.md").write_text("Open daily.")
    assert ingest()[1].added == ("hr/wages.md", "public/hours.md")
    (hr.parent / "later.md").write_text("Closed in July.")
    assert ingest()[1].added == ("later.md",)


@pytest.mark.parametrize("edited", [False, True])
def test_the_groups_of_an_outer_folder_do_not_widen_a_renamed_file(hr, ingest, edited):
    ingest(Source(hr.parent, groups=["staff"]))
    (rewrite if edited else Path.rename)(hr / "pay.md", hr.parent / "wages.md")
    assert not ingest()[0].search("salary", groups=["staff"])


def test_a_renamed_folder_covers_its_edited_and_later_files(hr, ingest):
    (hr / "bands.md").write_text("Salary bands.")
    ingest()
    people = hr.rename(hr.with_name("people"))
    rewrite(people / "bands.md", people / "rises.md")
    assert not ingest()[1].failed
    (people / "bonus.md").write_text("A salary bonus.")
    knowledge, _ = ingest()
    assert is_restricted(knowledge) and len(knowledge.search("salary", groups=["hr"])) == 3
    assert ingest(Source(people))[0].search("salary")


@pytest.mark.parametrize("name", ["pay.md", "menu.md"])
def test_a_moved_file_keeps_its_groups_under_a_later_tag_and_restricts_no_neighbour(hr, ingest, name):
    (hr.parent / "hours.md").write_text("Open daily.")
    (hr / "pay.md").replace(hr.parent / name)
    hr.rmdir()
    ingest()
    knowledge, _ = ingest(Source(hr.parent, tags=["all"]))
    assert is_restricted(knowledge) and knowledge.search("daily")


@pytest.mark.parametrize("edited", [False, True])
def test_tagging_a_moved_root_keeps_its_groups(hr, ingest, tmp_path, edited):
    moved = hr.parent.rename(tmp_path / "moved")
    if edited:
        (moved / "hr/pay.md").write_text("The salary is 95,000.")
    knowledge, _ = ingest(Source(moved, tags=["all"]))
    assert is_restricted(knowledge) and knowledge.search("soup")


def test_a_file_that_moves_into_another_groups_folder_joins_it(hr, ingest):
    (board := hr.with_name("board")).mkdir()
    ingest(Source(board, groups=["board"]))
    (hr / "pay.md").rename(board / "pay.md")
    knowledge, _ = ingest()
    assert knowledge.search("salary", groups=["board"]) and not knowledge.search("salary", groups=["hr"])


def test_an_untrusted_folder_may_lose_files_but_not_its_mark(hr, ingest):
    (inbox := hr.with_name("inbox")).mkdir()
    for name in ("1.md", "2.md"):
        (inbox / name).write_text(f"Ticket {name}")
    ingest(hr.parent, Source(inbox, untrusted=True))
    (inbox / "1.md").unlink()
    (hr.parent / "hours.md").write_text("Open daily.")
    assert ingest()[1].added == ("hours.md",)
    (inbox.rename(hr.with_name("mail")) / "2.md").write_text("Ticket, edited")
    assert "was untrusted" in ingest()[1].failed["mail/2.md"]


def test_a_file_that_was_archived_to_make_way_for_another_keeps_its_groups(hr, ingest):
    (hr / "pay.md").rename(hr.parent / "pay-2026.md")
    (hr / "pay.md").write_text("Each salary rises in May.")
    for _ in range(2):
        knowledge, _ = ingest()
        assert not knowledge.search("salary")
        assert len(knowledge.search("salary", groups=["hr"])) == 2
