import random

import pytest

from earmark.camera import DEMO_CATALOG, load_catalog

_FONT = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
_PAGE = (
    b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 840 840]/Rotate %d/Contents %d 0 R"
    b"/Resources<</Font<</F 3 0 R>>>>>>"
)


@pytest.fixture(scope="session")
def demo():
    return load_catalog(DEMO_CATALOG)


@pytest.fixture
def saved(tmp_path):
    """`saved("a.csv", text)` writes a file and returns its path."""

    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def pdf(tmp_path):
    """`pdf("a.pdf", page, ...)` writes pages of (left, down, text[, size]), in a shuffled order."""

    def write(name, *pages, turned=False):
        objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"", _FONT]
        for page in pages:
            shuffled = random.Random(0).sample(page, len(page))
            stream = b"\n".join(_drawn(turned, *piece) for piece in shuffled)
            objects.append(b"<</Length %d>>stream\n%s\nendstream" % (len(stream), stream))
            objects.append(_PAGE % (90 * turned, len(objects)))
        kids = b" ".join(b"%d 0 R" % n for n in range(5, len(objects) + 1, 2))
        objects[1] = b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))
        body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF")
        return path

    return write


def _drawn(turned, left, down, text, size=8):
    matrix = (0, 1, -1, 0, down, left) if turned else (1, 0, 0, 1, left, 840 - down)
    shown = text.encode("cp1252").hex().encode()
    return b"BT /F %d Tf %d %d %d %d %.1f %.1f Tm <%s> Tj ET" % (size, *matrix, shown)


@pytest.fixture(scope="session")
def cctv(data):
    return load_catalog(data / "camera/catalogues/cctv_cameras.json")
