import pytest

from liquid.base.collector import rare_collections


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


@pytest.fixture(autouse=True)
def collections_as_in_the_command():
    """`cli.run` leaves this to `main`. Without it, a tenth of a check's time goes on garbage."""
    with rare_collections():
        yield
