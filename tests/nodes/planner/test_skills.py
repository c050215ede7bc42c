import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from turnrail import Agent, ConfigError, Skill
from turnrail.nodes.planner.skills import load_skills
from turnrail.testing import ScriptedModel

TEXT = """\
---
name: refunds
description: Returns and 退款.
allowed-tools: order refund
required-tools: [order]
examples:
  - I want my money back
license: MIT
---

Check the order first.

---

Then refund it.
"""
SKILL = Skill(
    name="refunds",
    description="Returns and 退款.",
    instructions="Check the order first.\n\n---\n\nThen refund it.",
    allows=("order", "refund"),
    requires=("order",),
    examples=("I want my money back",),
)


def write(folder, content):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        "\n" + TEXT.replace("---\n", "--- \n", 2),
        TEXT.replace("allowed-tools: order refund", "allowed_tools: order, refund"),
        TEXT.replace("name: refunds\n", "").replace("required-tools", "requires"),
    ],
)
def test_a_skill_file_is_read_however_it_was_saved(tmp_path, content):
    assert load_skills([write(tmp_path / "refunds", content)]) == (SKILL,)


def test_an_entry_is_a_skill_a_file_its_folder_or_a_folder_of_folders(tmp_path):
    write(tmp_path / "b", TEXT)
    write(tmp_path / "a", "---\nname: no\n---\nSay no.")
    assert [skill.name for skill in load_skills(tmp_path)] == ["no", "refunds"]
    assert load_skills([tmp_path / "b/SKILL.md", str(tmp_path / "b"), SKILL]) == (SKILL,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Just prose.", "between two --- lines"),
        ("---\nname: a\ndescription: Use when: asked\n---\n", "line 3: not valid YAML"),
        ("---\n- a\n---\n", "key: value"),
        ("---\nname: [a]\n---\n", "name: Input should be a valid string"),
        ("---\nname: a\nrequired-tool: order\n---\n", "did you mean required-tools"),
        ("---\nname: " + "[" * 5000 + "\n---\n", "not valid YAML"),
        (TEXT.encode("utf-16"), "save it as UTF-8"),
        (TEXT + "x" * 1_000_000, "over 1,000,000 bytes"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_in_one_line_that_names_it(tmp_path, content, message):
    with pytest.raises(ConfigError, match=message) as refusal:
        load_skills([write(tmp_path, content)])
    assert "SKILL.md" in str(refusal.value) and "\n" not in str(refusal.value)


def test_a_missing_folder_and_a_repeated_name_are_refused(tmp_path):
    with pytest.raises(ConfigError, match="check the path"):
        load_skills([tmp_path / "nowhere"])
    with pytest.raises(ConfigError, match="Two skills are named 'refunds'"):
        load_skills([SKILL, Skill(name="refunds")])


def test_an_agent_whose_skill_names_a_missing_tool_does_not_start():
    agent = Agent(ScriptedModel(), skills=[SKILL], store=":memory:")
    with pytest.raises(ConfigError, match="Skill 'refunds': The agent has no tool 'order'"):
        agent.start()


words = st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1)


@given(description=words, body=st.lists(words | st.just("---")).map("\n".join))
def test_any_description_and_body_come_back(tmp_path_factory, description, body):
    head = yaml.safe_dump({"name": "a", "description": description}, allow_unicode=True)
    (skill,) = load_skills(write(tmp_path_factory.mktemp("skill"), f"---\n{head}---\n{body}"))
    assert (skill.description, skill.instructions) == (description, body.strip())
