import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

os.environ.update(
    ANONYMIZED_TELEMETRY="False",
    HF_HUB_DISABLE_TELEMETRY="1",
    LANGGRAPH_CLI_NO_ANALYTICS="1",
    LANGGRAPH_NO_VERSION_CHECK="1",
    LANGSMITH_TRACING="false",
)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """The URL of an empty store of each kind."""
    if request.param == "sqlite":
        yield str(tmp_path / "agent.db")
        return
    server = os.environ.get("TURNRAIL_TEST_POSTGRES")
    if not server:
        pytest.skip("PostgreSQL: set TURNRAIL_TEST_POSTGRES to postgresql://user@host:port")
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield f"{server}/{name}"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def desk(store, tmp_path):
    """A small shop whose agents share one store, and whose side effects leave a line in a file."""
    from tests.desk import Desk

    with Desk(store, tmp_path) as made:
        yield made
