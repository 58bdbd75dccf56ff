import pytest

from earmark.camera import DEMO_CATALOG, load_catalog


@pytest.fixture(scope="session")
def demo():
    return load_catalog(DEMO_CATALOG)


@pytest.fixture
def saved(tmp_path):
    """`saved("a.csv", text)` writes a file and returns its path."""

    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def cctv(data):
    return load_catalog(data / "camera/catalogues/cctv_cameras.json")
