"""Capital letters: taken off where they only mark the start of a sentence, and put back on the output."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import regex

from fewpair.common.types import Pair, Query, Term
from fewpair.text.protected import Span, find_spans, with_free_terms

MIN_SHARE_OF_A_FORM = 0.1
_OTHER_APOSTROPHE = str.maketrans("'’", "’'")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’]\p{L}+)?")
_IN_CAPITALS = regex.compile(r"\p{Lu}(?<!\w.)\p{Lu}++\b")
_FIRST_LETTER = regex.compile(r"""[\s\p{Pi}\p{Pf}\p{Ps}"'¿¡–—]*(?:<[^<>]*>[\s♩-♬]*)*(\p{L})""")


@dataclass(eq=False)
class Truecaser:
    forms: dict[str, list[str]]
    """The usual forms of each lower-cased word, commonest first."""

    @classmethod
    def learn(cls, inner: Mapping[str, int], first: Mapping[str, int]) -> "Truecaser":
        """Learn from counts of words inside lines and at their starts. The starts only break ties."""
        curly, straight = (sum(count for word, count in inner.items() if mark in word) for mark in "’'")
        apostrophes = ("'", "’") if curly > straight else ("’", "'")
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for written, count in inner.items():
            word = written.replace(*apostrophes)
            counts[word.lower()][word] += count
        openers = (word.replace(*apostrophes) for word in sorted(first, key=first.__getitem__))
        forms = {word.lower(): [word] for word in openers}
        for lower, seen in counts.items():
            least = MIN_SHARE_OF_A_FORM * seen.total()
            ranked = [form for form, _ in seen.most_common()]
            forms[lower] = ranked[:1] + [form for form in ranked[1:] if seen[form] >= least]
        return cls(forms)

    def usual(self, word: str, is_first: bool) -> str:
        forms = self._forms_of(word)
        if forms is None:
            return word
        if not is_first:
            for spelling in word, word.translate(_OTHER_APOSTROPHE):
                if spelling in forms:
                    return spelling
        return forms[0]

    def is_shouted(self, text: str) -> bool:
        """Whether a text is in capitals, though some of its words usually are not. "NATO" is not shouted."""
        if not text.isupper():
            return False
        words = _WORD.findall(text)
        known = [forms for word in words if len(word) > 1 and (forms := self._forms_of(self._lowered(word)))]
        if len(words) == 1 and known and words[0] in known[0]:
            return False
        return any(not forms[0].isupper() for forms in known)

    def recased(self, query: Query, spans: Sequence[Span]) -> Query:
        """Each word of a shouted source in its usual case. Spans and terms stay as they are."""
        kept = [Term(span.start, span.end, "") for span in spans]
        text, terms, done = "", [], 0
        for start, end, target in with_free_terms(query.terms, kept):
            text += self._in_usual_case(query.text[done:start])
            terms += [Term(len(text), len(text) + end - start, target)] if target else []
            text, done = text + query.text[start:end], end
        return Query(capitalised(text + self._in_usual_case(query.text[done:])), tuple(terms))

    def with_emphasis(self, source: str, output: str, alignment: Iterable[Pair]) -> str:
        """What an ordinary word in capitals became, as in "do NOT run", is in capitals too."""
        stressed = {word for word in _IN_CAPITALS.findall(source) if not self.usual(word, False).isupper()}
        done = 0
        for ours, theirs in alignment if stressed else ():
            if (start := output.lower().find(theirs.lower(), done)) >= 0:
                done = start + len(theirs)
                if ours and stressed.issuperset(ours.split()) and not find_spans(theirs):
                    output = output[:start] + output[start:done].upper() + output[done:]
        return output

    def _in_usual_case(self, text: str) -> str:
        return str(_WORD.sub(lambda word: self.usual(self._lowered(word[0]), is_first=True), text))

    def _lowered(self, word: str) -> str:
        """Capitals hide the difference of ß and ss, and of Turkish ı and i."""
        spellings = [
            word.lower(),
            word.lower().replace("ss", "ß"),
            word.replace("I", "ı").replace("İ", "i").lower(),
        ]
        return next(filter(self.knows, spellings), spellings[0])

    def knows(self, word: str) -> bool:
        return self._forms_of(word) is not None

    def _forms_of(self, word: str) -> list[str] | None:
        return self.forms.get(word.lower()) or self.forms.get(word.lower().translate(_OTHER_APOSTROPHE))


@dataclass(eq=False)
class Capitals:
    """Whether an output opens with a capital, for each way in which its source can open."""

    after: dict[str, bool]

    @classmethod
    def learn(cls, pairs: Iterable[Pair]) -> "Capitals":
        seen = Counter((_opening(source), _opening(target)) for source, target in pairs)
        # Without evidence, the output follows the source.
        seen["upper", "upper"] += 1
        return cls({how: seen[how, "upper"] > seen[how, "lower"] for how in ("upper", "lower", "none")})

    @classmethod
    def learn_unpaired(cls, sources: Sequence[str], targets: Sequence[str]) -> "Capitals":
        """Outputs open as most targets do, unless their source is in lower case against its own habit."""
        source_does, target_does = (
            sum(_opening(line) == "upper" for line in lines[:1000]) > len(lines[:1000]) / 2
            for lines in (sources, targets)
        )
        return cls({"upper": target_does, "lower": target_does and not source_does, "none": target_does})

    def wanted(self, source: str) -> bool:
        return self.after[_opening(source)]


@dataclass(eq=False)
class EchoedCapitals:
    """Words that the targets have in capitals only because their sources do, as in "FILE" and "DATEI"."""

    causes: dict[str, tuple[str, ...]]
    """For each such word, the source words in capitals that it comes with."""
    usual: dict[str, str]

    @classmethod
    def learn(cls, pairs: Sequence[Pair]) -> "EchoedCapitals":
        capitals = [[set(_IN_CAPITALS.findall(side)) for side in pair] for pair in pairs]
        counts = Counter(word for _, theirs in capitals for word in theirs)
        together = Counter(both for ours, theirs in capitals for both in product(ours, theirs))
        causes: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
        for (ours, theirs), count in together.items():
            if 2 * count >= counts[theirs]:
                causes[theirs] += (ours,)
        words = Counter(word for _, target in pairs for word in _WORD.findall(target)[1:])
        usual = {word.upper(): word for word, _ in reversed(words.most_common()) if not word.isupper()}
        return cls({word: each for word, each in causes.items() if word in usual}, usual)

    @staticmethod
    def may_be_in(output: str) -> bool:
        """A quick test, so that most texts need not wait for `learn`."""
        return not output[1:].islower() and bool(_IN_CAPITALS.search(output))

    def removed(self, source: str, output: str) -> str:
        """Where the source has the word in its usual case, so does the output."""
        words, spans = _WORD.findall(source), find_spans(output)

        def recased(word: regex.Match) -> str:
            forms = [each for each in words if each.upper().startswith(self.causes.get(word[0], ()))]
            is_protected = any(span.start <= word.start() < span.end for span in spans)
            if not forms or any(map(_IN_CAPITALS.match, forms)) or word[0] in words or is_protected:
                return str(word[0])
            usual = self.usual[word[0]]
            return capitalised(usual) if word.start() == 0 and source[0].isupper() else usual

        return str(_IN_CAPITALS.sub(recased, output))


def capitalised(text: str) -> str:
    """A word that already holds a capital, such as "iPhone", is left alone, and so is an address or code."""
    match = _FIRST_LETTER.match(text)
    if match is None or text[match.end() : match.end() + 1].isupper():
        return text
    at: int = match.start(1)
    word = text[at:].partition(" ")[0]
    if not word.isalpha() and any(span.start == 0 for span in find_spans(word)):
        return text
    return text[:at] + text[at].title() + text[at + 1 :]


def _opening(text: str) -> str:
    match = _FIRST_LETTER.match(text)
    letter = match.group(1) if match else ""
    return "upper" if letter.istitle() else "lower" if letter.islower() else "none"
