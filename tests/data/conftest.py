import pytest

from cgrs_cli.data.load import load
from cgrs_cli.data.settings import DatasetSettings


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("CGRS_DATA_DIR", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


@pytest.fixture
def save(tmp_path):
    def write(content, name="ratings.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def read(save):
    """Load a ratings file that has the given content."""
    return lambda content, **keys: load(DatasetSettings(path=save(content), **keys))
