"""How each family of translation models is told the two languages: by tags, or by a prompt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import regex
from langcodes import Language, tag_is_valid
from langcodes.data_dicts import MACROLANGUAGES

from fewpair.common.compute import Ints
from fewpair.corpus.languages import language_of, name_of, standard_tag
from fewpair.neural.pretrained.tokeniser import TranslationTokeniser
from fewpair.text.tokens.vocabulary import END, RaggedIds

SHIFT = END + 1
"""A model's ids are shifted up past PAD, START and END, so that our batches and beam search take them."""
# A model that is prompted is tried with these, when the user names no language.
COMMON_LANGUAGES = "en de fr es pt it nl ro pl cs ru uk sv fi hu tr id vi sw ar hi zh ja ko"


@dataclass(eq=False)
class Framing:
    """What a model reads before the source and before the target, in one direction."""

    tokeniser: TranslationTokeniser
    prompt: str = ""
    source_tags: list[str] = field(default_factory=list)
    target_tags: list[str] = field(default_factory=list)

    @classmethod
    def prompted(cls, tokeniser: TranslationTokeniser, prompt: str) -> "Framing":
        opening = tokeniser.opening()  # BART's <s>.
        return cls(tokeniser, prompt, opening, opening)

    def sources(self, texts: Iterable[str]) -> RaggedIds:
        return self._encoded(self.source_tags, (self.tokeniser.encode(self.prompt + text) for text in texts))

    def targets(self, texts: Iterable[str]) -> RaggedIds:
        return self._encoded(self.target_tags, (self.tokeniser.encode(text, True) for text in texts))

    def own_lengths(self, sources: Iterable[str]) -> Ints:
        """In tokens, without the prompt."""
        return replace(self, prompt="").sources(sources).lengths

    def decode(self, tokens: Sequence[int]) -> str:
        return self.tokeniser.decode(each - SHIFT for each in tokens)

    @property
    def opening(self) -> list[int]:
        """The ids that every output starts with."""
        return [self.tokeniser.ids[tag] + SHIFT for tag in self.target_tags]

    @property
    def unwritable(self) -> list[int]:
        special = {index + SHIFT for index in self.tokeniser.special}
        return [*range(END), *sorted(special - set(self.opening))]

    def _encoded(self, tags: Sequence[str], rows: Iterable[list[int]]) -> RaggedIds:
        opening = [self.tokeniser.ids[tag] for tag in tags]
        return RaggedIds.of([*(index + SHIFT for index in (*opening, *row)), END] for row in rows)


@dataclass(frozen=True)
class Family:
    """T5, and any other encoder-decoder without tags. A language's English name serves as its tag."""

    tokeniser: TranslationTokeniser
    is_one_way = False

    def tags(self) -> list[str]:
        return [name_of(code) for code in COMMON_LANGUAGES.split()]

    def tag_of(self, language: str) -> str | None:
        """`language` is a code, a name or the tag itself."""
        return name_of(language)

    def framing(self, source: str, target: str) -> Framing:
        if source == target:
            source, target = f"{source} A", f"{target} B"
        return Framing.prompted(self.tokeniser, f"translate {source} to {target}: ")


class _Tagged(Family):
    """By default, each side opens with the tag of its own language."""

    pattern: str
    """Matches a tag. Its group is the language."""

    def tags(self) -> list[str]:
        return list(self._languages())

    def tag_of(self, language: str) -> str | None:
        languages = self._languages()
        if language in languages:
            return language
        wanted = standard_tag(language)
        fits = {tag: fit for tag, its in languages.items() if wanted and (fit := _fit(wanted, its))}
        return max(fits, key=lambda tag: (fits[tag], -len(tag)), default=None)

    def framing(self, source: str, target: str) -> Framing:
        return Framing(self.tokeniser, "", [source], [target])

    def _languages(self) -> dict[str, str]:
        matches = map(regex.compile(self.pattern).fullmatch, self.tokeniser.tokens)
        return {match[0]: match[1] for match in matches if match}


class Nllb(_Tagged):
    pattern = r"([a-z]{3}_[A-Z][a-z]{3})"


class M2m100(_Tagged):
    pattern = r"__([a-z]{2,3})__"


class Mbart50(_Tagged):
    pattern = r"([a-z]{2})_[A-Z]{2}"


class Madlad(_Tagged):
    """The source opens with the target's tag, which is tokenised as text is."""

    pattern = r"<2([a-z]{2,3}(?:_[A-Za-z]{2,4})?)>"

    def framing(self, source: str, target: str) -> Framing:
        known = self.tags()[0]  # A tag that we added is no part of the tokenizer.json.
        tags = [target if token == known else token for token in self.tokeniser.opening(known)]
        return Framing(self.tokeniser, "", tags)


class Marian(_Tagged):
    """An OPUS-MT model translates one way. Only one with several target languages has tags."""

    is_one_way = True
    pattern = r">>(\w+)<<"

    def framing(self, source: str, target: str) -> Framing:
        return Framing(self.tokeniser, "", [target] if target else [])


_TAGGED: dict[str, tuple[type[Family], ...]] = {
    "m2m_100": (Nllb, M2m100),
    "nllb-moe": (Nllb,),
    "mbart": (Mbart50,),
    "t5": (Madlad,),
}


def _fit(wanted: str, offered: str) -> tuple[bool, ...] | None:
    """How well a tag's language serves: the same code is best, then another name for it, then a variety."""
    if not tag_is_valid(offered):
        return None
    ours, theirs = (Language.get(each, normalize=False) for each in (wanted, offered))
    if not (ours.language and theirs.language):
        return None
    is_same = ours.to_alpha3() == theirs.to_alpha3()
    is_alike = (language_of(wanted) or wanted).split("-")[0] == (language_of(offered) or "").split("-")[0]
    is_variety = MACROLANGUAGES.get(theirs.language) == Language.get(wanted).language
    scripts = {
        str(Language.get(each).maximize().script).replace("Kore", "Hang") for each in (wanted, offered)
    }
    if not (is_same or is_alike or is_variety) or (len(scripts) > 1 and (ours.script or ours.territory)):
        return None
    return is_same, len(scripts) == 1, is_alike, ours.territory == theirs.territory


def family_of(model_type: str, tokeniser: TranslationTokeniser) -> Family:
    if model_type == "marian":
        return Marian(tokeniser)
    families = (family(tokeniser) for family in _TAGGED.get(model_type, ()))
    return next((family for family in families if family.tags()), Family(tokeniser))
