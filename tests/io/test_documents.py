import contextlib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import InputError
from earmark.io.documents import parse_documents

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))


def test_yaml_scalars_stay_text_and_aliases_merge():
    text = (
        "base: &b {flash: No, ratio: 4:3}\nnew: {<<: *b, ratio: 3:2, gps: ~}\n---\n- !!float 1.10"
    )
    first, second = parse_documents("a.yaml", text)
    assert (first["new"], second) == ({"flash": "No", "ratio": "3:2", "gps": None}, ["1.10"])


def test_repeated_keys_lose_nothing():
    assert parse_documents("a.json", '{"a": 1, "a": 2}\n{"b": "\\ud800"}') == [
        {"a": [1, 2]},
        {"b": "\ufffd"},
    ]
    text = '<r xmlns="urn:x" id="7"><a>1</a><a unit="g">2</a></r>'
    assert parse_documents("a.txt", text) == [
        {"r": {"@id": "7", "a": ["1", {"@unit": "g", "#text": "2"}]}}
    ]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.json", "[" * 50 + "]" * 50, "nested more than"),
        ("a.json", "[" * 100_000, "nested more than"),
        ("a.yaml", "[" * 50 + "]" * 50, "nested more than"),
        ("a.yaml", "[" * 100_000, "nest"),
        ("a.xml", "<a>" * 100_000, "nested more than"),
        ("a.yaml", LAUGHS, "aliases expand"),
        ("a.yaml", "&a [*a]", "refers to nothing"),
        ("a.yaml", "a: b: c", "not valid YAML: .* line 1"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "entities"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "entities"),
        ("a.xml", "<a><b></a>", "not valid XML"),
    ],
    ids=range(11),
)
def test_limits_and_faults(name, text, reason):
    with pytest.raises(InputError, match=reason):
        parse_documents(name, text)


word = st.text("ab: #é", min_size=1, max_size=4)
trees = st.recursive(
    word,
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(word, parts, max_size=3),
    max_leaves=8,
)


@given(trees, st.integers(0, 60))
def test_yaml_agrees_with_pyyaml_and_survives_truncation(tree, length):
    text = yaml.safe_dump(tree)
    assert parse_documents("a.yaml", text) == [tree]
    with contextlib.suppress(InputError):
        assert len(parse_documents("a.yaml", text[:length])) <= 1
