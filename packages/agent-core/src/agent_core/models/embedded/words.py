"""The words and numbers in an English message."""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Words that tell nothing about what a request concerns.
_EMPTY = _set("""
    a an the i me my mine we us our you your it its this that these those there here they them he she is am are was were
    be been being do does did done have has had can could will would shall should may might must not no yes t s m d ll
    re ve don didn doesn isn won cannot of to for in on at by with from about as and or but if so then than too also
    more everything
    just still again now new another some any one what which who how when where why much many up out please kindly
    want wanted need needs like let get got help make open log raise file create submit add put report request send
    fix fixed work worked working problem issue thing something user id name
    hi hello hey hiya howdy morning afternoon evening night good great fine nice cool perfect awesome ok okay sure yep
    thanks thank thx cheers lot very all bye goodbye see later sorry
""")
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: n for n, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1_000, "million": 1_000_000}
_DIGITS = re.compile(r"(?<![\d.,])(\d{1,3}(?:,\d{3})+|\d{1,18})(?:[.,](\d{1,20}))?(?!\d)(k\b)?", re.IGNORECASE)
_NOT_A_COUNT = re.compile(r"(?i)\bone more\b|\b(?:the|this|that|another|an?)(?: \w+)? one\b(?! hundred| thousand)")


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).casefold())


def stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(ing|ed|es|e|s)$", "", word)


def telling(text: str) -> list[str]:
    """List the words that say something. A greeting has none."""
    return [word for word in words_of(text) if word not in _EMPTY]


def stems_of(text: str) -> set[str]:
    return {stem(word) for word in telling(text)}


def numbers_of(text: str) -> set[float]:
    """Find 1,200.50, 12,50, 2k and "two hundred and five"."""
    found = {
        round(float(f"{whole.replace(',', '')}.{part or 0}") * (1_000 if thousands else 1), 9)
        for whole, part, thousands in _DIGITS.findall(text)
    }
    total = group = 0
    reading = False
    for word in [*words_of(_NOT_A_COUNT.sub(" ", text)), "."]:
        if word in _SMALL:
            if reading and group % 100 and (group % 10 or group % 100 < 20 or _SMALL[word] > 9):
                found.add(total + group)
                total = group = 0
            group, reading = group + _SMALL[word], True
        elif word in _SCALES and total + group < 10**9:
            group, reading = (group or 1) * _SCALES[word], True
            if _SCALES[word] >= 1_000:
                total, group = total + group, 0
        elif reading and not (word == "and" and group % 100 == 0):
            found.add(total + group)
            total, group, reading = 0, 0, False
    return found
