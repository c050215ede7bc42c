import pytest

from tests.models.rows import ROWS


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.group}: {row.name}")
async def test_a_turn_copes_with(row, tmp_path):
    await row.verify(tmp_path / "agent.db")
