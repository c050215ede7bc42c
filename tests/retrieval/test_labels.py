"""Nothing but an explicit unlabel makes a restricted source public."""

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
