"""The interlinear texts that FieldWorks Language Explorer (FLEx) exports and imports."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.sax.saxutils import quoteattr

from fewpair.corpus.formats import xml
from fewpair.corpus.formats.fieldwork.interlinear import Interlinear, Sentence, Slot, Word, grid_of
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.languages import similarity, standard_tag
from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Draft, Edit, Parsed
from fewpair.corpus.sources import Source

_GUESS = "guessByStatisticalAnalysis"


def read(source: Source) -> list[Grid]:
    root = xml.tree(source, "document")
    return [grid_of(source, "FLEx interlinear text", list(_sentences(root, _gloss_language(root, source))))]


@dataclass(eq=False)
class _Text(Interlinear):
    language: str = ""

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        for _, gloss, is_draft, node in self.fillings(drafts):
            status = _GUESS if is_draft else None
            if empty := _item(node, "gls", self.language):
                yield xml.with_content(self.text, empty, xml.escape(gloss), {"analysisStatus": status})
            else:
                last = [child for child in node.children if child.tag in ("item", "morphemes")][-1]
                mark = f' analysisStatus="{status}"' if status else ""
                item = f'<item type="gls" lang={quoteattr(self.language)}{mark}>{xml.escape(gloss)}</item>'
                yield Edit(last.end, last.end, node.indent + item)


def parse(source: Source) -> Parsed:
    root = xml.tree(source, "document")
    text = _Text(source, [], language=_gloss_language(root, source))
    text.offer([each for each in _sentences(root, text.language) if each.words])
    if unsplit := sum(not any(each.all("word")) for each in root.all("phrase")):
        text.notes.append(f"{unsplit} of its phrases have no words to gloss. Export them with the Word line.")
    return text


def _gloss_language(root: Node, source: Source) -> str:
    """The target language, or else that of most glosses, or else the first that is not the text's own."""
    used = Counter(each.get("lang") for each in root.all("item") if each.get("type") == "gls")
    listed = [each.get("lang") for each in root.all("language") if each.get("vernacular") != "true"]
    known = [*(name for name, _ in used.most_common()), *listed]
    wanted = standard_tag(source.languages[1])
    return next((each for each in known if not wanted or similarity(wanted, each)), wanted or "en")


def _sentences(root: Node, language: str) -> Iterator[Sentence]:
    """Some versions of FLEx write a phrase as <word>, so it is told by its place."""
    for text in root.all("interlinear-text"):
        title = _text(_item(text, "title-abbreviation") or _item(text, "title"))
        phrases = [each for group in text.all("phrases") for each in group.children if each.find("words")]
        for number, phrase in enumerate(phrases, 1):
            words = []
            for word in phrase.all("word"):
                whole = _slot(word, language)
                morphemes = [_slot(each, language) for each in word.all("morph") if each.find("item")]
                words += [Word(whole.form, whole, morphemes)] if whole.form else []  # Not punctuation.
            key = f"{title} {_text(_item(phrase, 'segnum')) or number}".strip()
            yield Sentence(key, phrase, words, _slot(phrase, language))


def _slot(node: Node, language: str) -> Slot:
    """FLEx's own guesses are no person's work either."""
    gloss = _item(node, "gls", language)
    statuses = (each.get("analysisStatus") for each in (gloss, node.parent) if each)
    form = _text(_item(node, "txt") or _item(node, "cf"))
    return Slot(form, _text(gloss), any(each.startswith("guess") for each in statuses), node)


def _item(node: Node, kind: str, language: str | None = None) -> Node | None:
    items = (each for each in node.children if each.tag == "item" and each.get("type") == kind)
    return next((each for each in items if language in (None, each.get("lang"))), None)


def _text(item: Node | None) -> str:
    return item.all_text().strip() if item else ""
