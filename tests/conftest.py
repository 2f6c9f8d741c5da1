import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test sees what another, or the user, has cached."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("LIQUID_CACHE_DIR", str(folder / "results"))
    monkeypatch.setenv("XDG_STATE_HOME", str(folder / "state"))


@pytest.fixture(autouse=True)
def loud_faults(monkeypatch):
    """An internal fault must not pass for the error that a test expects."""
    monkeypatch.setenv("LIQUID_DEBUG", "1")
