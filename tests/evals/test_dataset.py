import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.desk import LOOKUP
from turnrail import InputError
from turnrail.evals import Case, add_case, load_cases
from turnrail.evals.casefiles import case_text

TYPED = """\
# Typed by hand.
- name: 007
  question: no
  tags: refunds
  results: {lookup: {total: 14.50, id: 007, on: 2026-01-02, gift: False, note: "12", nothing: }}
  expect:
    calls: [lookup, {tool: refund, args: {cents: 1250, at: 12:30}}]
    contains: [14.50, 30]
---
question: 退款需要几天？
"""


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "agent.db")


def written(tmp_path, text, encoding="utf-8"):
    (tmp_path / "cases.yaml").write_bytes(text.encode(encoding))
    return tmp_path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_stays_as_typed_and_arguments_are_json(tmp_path, encoding):
    first, second = load_cases(written(tmp_path, TYPED.replace("\n", "\r\n"), encoding))
    assert (first.name, first.question, first.tags) == ("007", "no", ("refunds",))
    assert first.expect.contains == ("14.50", "30")
    assert [call.args for call in first.expect.calls] == [None, {"cents": 1250, "at": "12:30"}]
    assert first.results == {
        "lookup": {
            "total": 14.5,
            "id": "007",
            "on": "2026-01-02",
            "gift": False,
            "note": "12",
            "nothing": None,
        }
    }
    assert second.name.startswith("退款需要几天-")
    assert load_cases(tmp_path / "cases.yaml", tags=["refunds"]) == [first]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "holds no case"),
        (
            "- question: a\n- question: b\n  expect: {contain: x}",
            "line 2: expect.contain: there is no such field",
        ),
        ("question: a\nexpect: {contains: ''}", "contains.0: it is empty"),
        ("question: a\nquestion: b", "line 2: a field is given twice"),
        ("- question: a\n- question: a", "both have a case"),
        ("question: Note: this\n", "line 1: .*quote text"),
        ("question: a\nexpect:\n  contains: Order #17\n", "line 3: .*quote"),
        ("question,answer\nHi,Hello\n", "a case is a mapping"),
        ("question: a\0", "not UTF-8"),
        ("results: &a {x: *a}", "alias holds itself"),
        ("- " * 2000, "nested too deeply"),
        ("a: &0 [x, x]\n" + "".join(f"k{n}: &{n + 1} [*{n}, *{n}]\n" for n in range(40)), "aliases expand"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        load_cases(written(tmp_path, text))


def test_a_misspelt_tag_or_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="tag 'refund'"):
        load_cases(written(tmp_path, TYPED), tags=["refund"])
    with pytest.raises(InputError, match="no dataset"):
        load_cases(tmp_path / "gone")


words = st.text() | st.sampled_from(
    ["1e3", "1.0e+20", "007", "true", "null", "~", "a\n b\n", "no", "12", "a #b"]
)
numbers = st.integers(-(2**63), 2**64 - 1) | st.floats(allow_nan=False, allow_infinity=False)
json_values = st.recursive(
    words | numbers | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)


@given(words, json_values)
def test_a_written_case_reads_back_the_same(tmp_path_factory, text, value):
    case = Case(name="c", question=f"Q{text}", expect={"calls": [{"tool": "t", "args": {"a": value}}]})
    (read,) = load_cases(written(tmp_path_factory.mktemp("case"), case_text(case)))
    assert read.model_dump() == case.model_dump()


def test_a_turn_becomes_a_short_file_and_a_recording(desk, tmp_path):
    turn = desk.agent(LOOKUP, "It has shipped.").run("Where is A-17? I am ann@example.org")
    file = add_case(turn, tmp_path / "evals", name="status", tags=["orders"])
    assert file.read_text() == (
        "name: status\nquestion: Where is A-17? I am (redacted-email-a)\ntags:\n- orders\nlocale: en\n"
        "expect:\n  calls:\n  - tool: lookup\n    args:\n      order_id: A-17\n"
        "  audit: passed\n  exact: It has shipped.\n"
    )
    recording = tmp_path / "evals/recordings/status.json"
    first = recording.read_text()
    with pytest.raises(InputError, match="--replace"):
        add_case(turn, tmp_path / "evals", name="status")
    add_case(turn.export(tmp_path / "turn.zip"), tmp_path / "evals", name="status", replace=True)
    assert recording.read_text() == first


@pytest.mark.parametrize("name", ["cases", "007"])
def test_adding_never_overwrites_other_cases(desk, tmp_path, name):
    turn = desk.agent("Hello.").run("Hi")
    with pytest.raises(InputError):
        add_case(turn, written(tmp_path, TYPED), name=name, replace=True)
    assert (tmp_path / "cases.yaml").read_text() == TYPED


def test_any_name_stays_inside_the_dataset(desk, tmp_path):
    file = add_case(desk.agent("Hello.").run("Hi"), tmp_path / "evals", name="../Café: hi?")
    (case,) = load_cases(tmp_path / "evals")
    assert (file.parent, case.name, case.recording.exists()) == (tmp_path / "evals", "../Café: hi?", True)
