import pytest

from tests.agent.models import openai_server


@pytest.fixture
def openai(monkeypatch):
    with openai_server(monkeypatch) as server:
        yield server


@pytest.fixture
def anyio_backend():
    return "asyncio"
