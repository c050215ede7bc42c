import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnrail.tools.trimming import cut, size_of, trim

LEAVES = st.none() | st.booleans() | st.integers(-(10**12), 10**12) | st.text(max_size=80)
JSON = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=8), inner))


def part_of(kept, whole):
    if isinstance(whole, dict):
        return all(part_of(value, whole[key]) for key, value in kept.items())
    if isinstance(whole, list):
        return len(kept) <= len(whole) and all(map(part_of, kept, whole))
    return kept == whole or (isinstance(whole, str) and kept.endswith("…") and whole.startswith(kept[:-1]))


@given(JSON, st.integers(4, 200))
def test_what_is_kept_fits_and_is_true(value, room):
    kept = trim(value, room)
    assert size_of(kept) <= room
    assert kept == value if size_of(value) <= room else kept is None or part_of(kept, value)


@pytest.mark.parametrize("room", range(8, 17))
def test_no_number_is_cut_into_another(room):
    assert cut("Total: 12,345.67 dollars", room) == "Total: …"


def test_text_without_spaces_is_cut_where_it_must_be():
    assert cut("退款需要三天" * 10, 7) == "退款需要三天…"
    assert len(cut("x" * 5_000, 1_000)) > 700


def test_a_record_keeps_its_short_fields_and_a_collection_its_first_records():
    kept = trim({"stdout": "a " * 900, "stderr": "b " * 900, "exit_code": 3}, 200)
    assert kept["exit_code"] == 3 and len(kept["stdout"]) > 50 < len(kept["stderr"])
    orders = {f"A-{n}": {"cents": n, "status": "open"} for n in range(100)}
    assert trim(orders, 110) == dict(list(orders.items())[:3])
