"""ELAN's annotation files. A tier's role is told by its name and by the tiers that it depends on."""

import re
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from xml.sax.saxutils import quoteattr

from fewpair.common.errors import InputError
from fewpair.corpus.formats import xml
from fewpair.corpus.formats.fieldwork.interlinear import Interlinear, Sentence, Slot, Word, grid_of
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.languages import similarity
from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Draft, Edit, Parsed
from fewpair.corpus.sources import Source

_GLOSSES = r"g|g[elnr]|gls|gloss?\w*"
_MORPHEMES = r"m|mb|mor|morf\w*|morph\w*"
_TRANSLATION = r"ft\w?|free|tr|tl|transl\w*|trad\w*|übersetzung|gls"
_TEXT = r"t|tx|txt|text|transcri\w*|orth\w*"
_DRAFTS, _LAST_ID = "fewpair:drafts", "lastUsedAnnotationId"


@dataclass(eq=False)
class _Tier:
    node: Node
    is_association: bool
    """It has at most one annotation for each of its parent's, and else subdivides them."""
    parent: "_Tier | None" = None
    below: dict[str, list[Node]] = field(default_factory=lambda: defaultdict(list))
    """Its annotations, by the id of the one that they belong to."""

    @cached_property
    def annotations(self) -> list[Node]:
        return list(self.node.all("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"))

    @cached_property
    def words(self) -> list[str]:
        """Those of its name, without the speaker that follows an @."""
        return re.findall(r"[^\W\d_]+", self.node.get("TIER_ID").partition("@")[0].lower())

    def is_named(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in self.words)

    def lineage(self) -> list["_Tier"]:
        tiers = [self]
        while tiers[-1].parent and tiers[-1].parent not in tiers:
            tiers.append(tiers[-1].parent)
        return tiers

    def under(self, top: "_Tier", annotation: Node) -> list[Node]:
        """Its annotations that belong, at any depth, to one of a tier above it."""
        if self is top or self.parent is None:
            return [annotation]
        return [each for up in self.parent.under(top, annotation) for each in self.below[_id(up)]]


@dataclass(eq=False, kw_only=True)
class _Annotations(Interlinear):
    node: Node
    tiers: dict[Node, _Tier] = field(default_factory=dict)
    """For each annotation that has a slot, the tier of that slot."""

    @cached_property
    def properties(self) -> dict[str, Node]:
        return {each.get("NAME"): each for each in self.node.all("PROPERTY")}

    @cached_property
    def drafts(self) -> set[str]:
        """ELAN has no mark for a draft, so the header lists each with a checksum, which an edit undoes."""
        return set(self.properties[_DRAFTS].all_text().split()) if _DRAFTS in self.properties else set()

    def slot(self, tier: _Tier, annotation: Node) -> Slot:
        self.tiers[annotation], found = tier, tier.below[_id(annotation)]
        is_draft = bool(found) and _mark(_id(found[0]), _value(found)) in self.drafts
        return Slot(_value([annotation]), _value(found), is_draft, annotation)

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        numbers = re.findall(rf"""ANNOTATION_ID=["']a(\d{{1,9}})\b|{_LAST_ID}["']>(\d{{1,9}})""", self.text)
        last, marks, added = max((int(a or b) for a, b in numbers), default=0), set(), defaultdict(list)
        for _, gloss, is_draft, node in self.fillings(drafts):
            if node not in self.tiers:  # The word has no morphemes yet for the glosses to depend on.
                continue
            tier, value = self.tiers[node], f"<ANNOTATION_VALUE>{xml.escape(gloss)}</ANNOTATION_VALUE>"
            if empty := tier.below[_id(node)]:
                name = _id(empty[0])
                yield xml.with_content(self.text, empty[0], value)
            else:
                name = f"a{(last := last + 1)}"
                start = f'<REF_ANNOTATION ANNOTATION_ID="{name}" ANNOTATION_REF={quoteattr(_id(node))}>'
                added[tier.node].append(f"<ANNOTATION>{start}{value}</REF_ANNOTATION></ANNOTATION>")
            marks |= {_mark(name, gloss)} if is_draft else set()
        yield from (self._appending(node, elements) for node, elements in added.items())
        values = {_LAST_ID: str(last) if added else "", _DRAFTS: " ".join(sorted(marks | self.drafts))}
        new = []
        for name, value in ((name, value) for name, value in values.items() if value):
            if name in self.properties:
                yield xml.with_content(self.text, self.properties[name], xml.escape(value))
            else:
                new.append(f'<PROPERTY NAME="{name}">{xml.escape(value)}</PROPERTY>')
        if new and (header := self.node.find("HEADER")):
            yield self._appending(header, new)

    def _appending(self, parent: Node, elements: list[str]) -> Edit:
        content = "".join(f"\n        {each}" for each in elements)
        if parent.inner_start == parent.end:
            return xml.with_content(self.text, parent, content + "\n    ")
        end = parent.inner_start + len(self.text[parent.inner_start : parent.inner_end].rstrip())
        return Edit(end, end, content)


def read(source: Source) -> list[Grid]:
    return [grid_of(source, "ELAN annotations", _parsed(source)[1])]


def parse(source: Source) -> Parsed:
    parsed, sentences = _parsed(source)
    parsed.offer(sentences)
    return parsed


def _parsed(source: Source) -> tuple[_Annotations, list[Sentence]]:
    root = xml.tree(source, "ANNOTATION_DOCUMENT")
    parsed, tiers = _Annotations(source, [], node=root), _tiers(root)

    def rank(tier: _Tier) -> tuple[bool, int]:
        """Of rivals, the tier in the target language is taken, and then that with more annotations."""
        names = [tier.node.get("LANG_REF"), tier.words[-1]]
        return any(similarity(source.languages[1], each) for each in names), len(tier.annotations)

    named = [each for each in tiers if each.is_association and each.is_named(f"{_GLOSSES}|{_TRANSLATION}")]
    glosses: dict[_Tier, _Tier] = {}
    translations: dict[_Tier, _Tier] = {}
    for tier in sorted(named, key=rank):
        is_translation = tier.is_named("phrase") or not tier.is_named(_GLOSSES)
        if not is_translation and (words := _word_tier(tier)):
            glosses[words] = tier
        elif tier.parent:
            translations[tier.parent] = tier
    sentences = [
        each for words, tier in glosses.items() for each in _glossed(parsed, words, tier, translations)
    ]
    for parent, tier in translations.items() if not glosses else ():
        text = next((each for each in tiers if each.parent is parent and each.is_named(_TEXT)), parent)
        for number, each in enumerate(parent.annotations, 1):
            free = parsed.slot(tier, each)._replace(form=_value(text.under(parent, each)))
            sentences.append(Sentence(f"{parent.node.get('TIER_ID')} {number}", each, [], free))
    if not (glosses or translations):
        raise InputError(
            f"{source.name} has no tier of glosses or translations. Name one so, as in ge@A, gloss or ft, "
            "and make it a symbolic association of the tier that it explains."
        )
    return parsed, sentences


def _word_tier(glosses: _Tier) -> _Tier | None:
    """The subdivision that is glossed, or the one above it if that holds morphemes."""
    cuts = [each for each in glosses.lineage() if each.parent and not each.is_association]
    return cuts[1] if cuts[1:] and cuts[0].is_named(_MORPHEMES) else next(iter(cuts), None)


def _glossed(
    parsed: _Annotations, words: _Tier, glosses: _Tier, translations: dict[_Tier, _Tier]
) -> Iterator[Sentence]:
    glossed, above = glosses.lineage()[1], words.lineage()[1:]
    top = next((each for each in above if each in translations), above[0])
    for number, annotation in enumerate(top.annotations, 1):
        found = []
        for word in words.under(top, annotation):
            slots = [parsed.slot(glosses, each) for each in glossed.under(words, word)]
            if any(map(str.isalnum, text := _value([word]))):
                unanalysed = Slot(text, "", False, word)
                found.append(Word(text, None, slots) if slots else Word(text, unanalysed, []))
        free = parsed.slot(translations[top], annotation) if top in translations else None
        if found:
            yield Sentence(f"{top.node.get('TIER_ID')} {number}", annotation, found, free)


def _tiers(root: Node) -> list[_Tier]:
    constraints = {
        each.get("LINGUISTIC_TYPE_ID"): each.get("CONSTRAINTS") for each in root.all("LINGUISTIC_TYPE")
    }
    tiers = {
        each.get("TIER_ID"): _Tier(
            each, constraints.get(each.get("LINGUISTIC_TYPE_REF")) == "Symbolic_Association"
        )
        for each in root.all("TIER")
    }
    times, time = {}, 0
    for slot in root.all("TIME_SLOT"):  # One without a time follows the slot before it.
        time = int(value) if re.fullmatch(r"\d{1,15}", value := slot.get("TIME_VALUE")) else time
        times[slot.get("TIME_SLOT_ID")] = time

    def start(annotation: Node) -> int:
        return times.get(annotation.get("TIME_SLOT_REF1"), 0)

    for tier in tiers.values():
        parent = tiers.get(tier.node.get("PARENT_REF"))
        tier.parent = parent if parent and tier not in parent.lineage() else None
        parents = sorted(tier.parent.annotations, key=start) if tier.parent else []
        for each in tier.annotations if parents else ():
            around = parents[max(0, bisect_right(parents, start(each), key=start) - 1)]
            tier.below[each.get("ANNOTATION_REF") or _id(around)].append(each)
    return list(tiers.values())


def _id(annotation: Node) -> str:
    return annotation.get("ANNOTATION_ID")


def _value(annotations: list[Node]) -> str:
    return " ".join(each.all_text().strip() for each in annotations).strip()


def _mark(name: str, value: str) -> str:
    return f"{name}:{zlib.crc32(value.encode()):x}"
