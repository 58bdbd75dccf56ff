"""Finding a model by any name that it goes by, within its brand."""

import difflib
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.vocabulary import FEATURES, NAMES, Meaning
from earmark.camera.reading.categories import ROMAN
from earmark.camera.reading.readers import read

_Index = dict[str, list[int]]

_LONGEST_NAME = 200
_MOST_WORDS = 12
_MOST_NAMES_SEARCHED = 20_000
# "DS-2CD2143G2-I(S)" stands for the models with and without the letters in brackets.
_OPTION = re.compile(r"(?<=[A-Z0-9)])\((/?[A-Z]{1,4}\d?)\)")
_MOST_OPTIONS = 4
_DESIGNATION = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9][\w/().+-]{2,39}", re.ASCII)
_MEASURE = re.compile(
    r"\(?[\d.,/x*-]+(mp|m|p|k|mm|g|kg|gb|tb|fps|v|w|x|ghz|hz|db|lux|ch|d)\W*|ip\d\dk?|ik\d\d"
    r"|h\.?26\d.*|f[\d.]+\.\d+|v[\d.]+|rj-?45|mpeg-?\d|802\..*|\d+-?(channel|megapixel|axis|inch)s?",
    re.IGNORECASE,
)


def is_designation(word: str) -> bool:
    """Tell whether a word looks like "DS-2CD2143G2-I" or "C6N", and not like "4MP" or "IP67"."""
    return bool(_DESIGNATION.fullmatch(word)) and not _MEASURE.fullmatch(word)


def is_code(word: str) -> bool:
    """Tell a designation from the "5000i" that a whole series shares."""
    return is_designation(word) and word[0].isalpha()


def brand_named(text: str) -> str | None:
    """Return a maker's usual name: "Epson" for "SEIKO EPSON CORP."."""
    return read(Meaning(FEATURES["brand"], 0), text).value


def _family(brand: str) -> set[str]:
    return set(map(_squashed, vocabulary.kin_of("brand", brand)))


def _squashed(name: str) -> str:
    return "".join(vocabulary.words(name.replace("+", "plus")))


@functools.cache
def _respellings() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), written) for pattern, written in NAMES["respellings"]]


def _loose(name: str) -> str:
    """Return what all the ways to write a name have in common."""
    name = name.lower()
    for pattern, written in _respellings():
        name = pattern.sub(written, name)
    first, *others = vocabulary.words(name.replace("+", " plus ")) or [""]
    spelt = [f"mark{ROMAN[word]}" if word in ROMAN and word != "i" else word for word in others]
    joined = re.sub(r"(?:mark|mk)+(i+v?|vi*)$", _numbered, "".join([first, *spelt]))
    return re.sub(r"(?:mark|mk)+(?=\d)", "mark", joined)


def are_variants(one: str, other: str) -> bool:
    """Tell whether two names differ only by region, order code or spelling."""
    short, long = sorted((name[:_LONGEST_NAME].split() for name in (one, other)), key=len)
    # One of them may start with its brand.
    return _loose(" ".join(short)) in (_loose(" ".join(long)), _loose(" ".join(long[1:])))


def _numbered(found: re.Match[str]) -> str:
    return f"mark{ROMAN.get(found[1], found[1])}"


def _with_options(name: str) -> Iterator[str]:
    fixed = _OPTION.split(name, _MOST_OPTIONS)
    choices = [("", piece) if place % 2 else (piece,) for place, piece in enumerate(fixed)]
    return map("".join, itertools.product(*choices))


def _parts(name: str) -> Iterator[str]:
    """Yield the names in "PowerShot S100 (Digital IXUS / IXY)". "C210 (India)" has only one."""
    for variant in _with_options(name):
        first, *others = [p for p in re.split(r"[()]| / ", variant) if p.strip()] or [variant]
        yield first
        for other in others:
            is_name = re.search(r"\d", other) or len(other.split()) > 1
            if is_name and not re.fullmatch(
                r"[\d\W]+(mm|[kp]|mp)?|.*\b(market|gen)\b.*", other, re.I
            ):
                yield other


class NameIndex:
    """A catalogue's names as written, then in ever looser forms, each made when first needed."""

    def __init__(
        self,
        names: Sequence[str],
        ids: Sequence[str],
        aliases: Sequence[str],
        brands: Sequence[str | None],
    ) -> None:
        self._names, self._ids, self._aliases, self._brands = names, ids, aliases, brands
        self._listed_brands = {_squashed(brand): brand for brand in set(brands) if brand}
        known = sorted({*map(str.lower, filter(None, set(brands))), *NAMES["makers"]})
        spelt = ("[ -]?".join(map(re.escape, re.split("[ -]", one))) for one in known)
        self.brand_pattern = re.compile(
            rf"(?<![^\W_])(?:{'|'.join(sorted(spelt, key=len, reverse=True))})(?![^\W_])", re.I
        )
        self._found: dict[tuple[str, str | None], list[int]] = {}
        self._similar: dict[str, list[str]] = {}

    def listed_brand(self, brand: str) -> str:
        """Return the catalogue's name for a brand: "Heron" for "Shenzhen Heron Vision"."""
        if listed := self._listed_brands.get(_squashed(brand)):
            return listed
        inside = (self._listed_brands.get(_squashed(word)) for word in self.brands_in(brand))
        return next(filter(None, inside), brand)

    def brands_in(self, text: str) -> list[str]:
        """Return the makers that a text mentions, as it spells them."""
        return [
            found[0]
            for found in self.brand_pattern.finditer(text)
            if found[0].lower() not in NAMES["ordinary_words"] or not found.start()
        ]

    def split(self, name: str) -> tuple[str | None, str]:
        """Return the brand that a name starts with, and the rest of it."""
        brand, rest = None, re.sub(r"(?i)^model:? ", "", name.strip(" <"))
        while (found := self.brand_pattern.match(rest)) and rest[found.end() :][:1] in (" ", "_"):
            brand, rest = found[0], rest[found.end() :].lstrip(" _")
        return brand, rest

    def _index(
        self, spellings: Callable[[int], Iterable[str]], key: Callable[[str], str]
    ) -> _Index:
        index: _Index = {}
        for model in range(len(self._names)):
            for written in {key(self.split(one)[1]) for one in spellings(model)} - {""}:
                index.setdefault(written, []).append(model)
        return index

    @functools.cached_property
    def _by_id(self) -> dict[str, int]:
        # A row number is no name.
        return {id_: model for model, id_ in enumerate(self._ids) if id_ and not id_.isdecimal()}

    @functools.cached_property
    def _written(self) -> _Index:
        return self._index(lambda m: [self._names[m], *_parts(self._names[m])], _squashed)

    @functools.cached_property
    def _loosened(self) -> _Index:
        return self._index(lambda model: _parts(self._names[model]), _loose)

    @functools.cached_property
    def _aliased(self) -> _Index:
        def others(model: int) -> list[str]:
            # "DSC-H3" for "Snap DSC-H3", whatever the series is called.
            endings = (part.split()[-1] for part in _parts(self._names[model]) if part.split())
            return [*self._aliases[model].split(";"), *filter(is_code, endings)]

        return self._index(others, _squashed)

    def find(self, name: str, brand: str | None = None) -> list[int]:
        """Return the models of a name, which may stand in a longer title."""
        if (name, brand) not in self._found:
            self._found[name, brand] = self._find(name[:_LONGEST_NAME], brand)
        return self._found[name, brand]

    def _find(self, name: str, brand: str | None) -> list[int]:
        if name in self._by_id:
            return [self._by_id[name]]
        if found := self.named(name, brand):
            return found
        own, rest = self.split(name)
        brand = brand_named(own) if own else brand
        words = re.split(r"[\s,]+", rest)[:_MOST_WORDS]
        for length, start in itertools.product(range(len(words) - 1, 0, -1), range(len(words))):
            run, after = words[start : start + length], words[start + length :][:1]
            is_whole = not (after and re.fullmatch(NAMES["variants"], after[0].lower()))
            is_telling = any(is_code(w) and len(w) > 4 if start else is_designation(w) for w in run)
            if is_whole and is_telling and (found := self.named(" ".join(run), brand)):
                return found
        return []

    def named(self, name: str, brand: str | None = None, *, loosely: bool = True) -> list[int]:
        """Return the models of which all of `name` is a name."""
        own, rest = self.split(name)
        family = _family(brand) if (brand := brand_named(own) if own else brand) else None
        for keys, index in itertools.islice(self._attempts(rest), None if loosely else 1):
            found = {model for key in keys for model in index.get(key, ())}
            of_brand = [
                model
                for model in sorted(found)
                if not family
                or not self._brands[model]
                or family & _family(self._brands[model] or "")
            ]
            if of_brand:
                return of_brand
        return []

    def _attempts(self, name: str) -> Iterator[tuple[Iterable[str], _Index]]:
        variants = list(_with_options(name))
        yield [_squashed(name)], self._written
        yield map(_squashed, variants), self._written
        yield map(_loose, variants), self._loosened
        yield [_squashed(name), _loose(name)], self._aliased
        # Firmware may list its regional names: "C920Z,D450Z".
        if len(regional := re.split(r",| / |/(?=\w+ )", name)) > 1:
            yield (_loose(self.split(one)[1]) for one in regional), self._loosened

    def similar(self, name: str) -> list[str]:
        """Return the names that are nearly this one, with their brands."""
        if name not in self._similar:
            wanted = _squashed(self.split(name[:_LONGEST_NAME])[1])
            near = [
                key
                for key in itertools.islice(self._written, _MOST_NAMES_SEARCHED)
                if key[: len(wanted) // 2] == wanted[: len(wanted) // 2] or wanted in key
            ]
            keys = difflib.get_close_matches(wanted, near, 3, 0.7)
            self._similar[name] = list({self._full(self._written[key][0]): 0 for key in keys})
        return self._similar[name]

    def _full(self, model: int) -> str:
        brand, name = self._brands[model], self._names[model]
        return f"{brand} {name}" if brand and not self.split(name)[0] else name
