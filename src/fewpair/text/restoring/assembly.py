"""Puts the outputs of a text's sentences together, with all that stood around them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from fewpair.common.types import Link
from fewpair.text.edits import Edited
from fewpair.text.segmenting.layout import SENTENCE_END
from fewpair.text.sentence import Passage


def assembled(
    passages: Sequence[Passage], outputs: Iterable[str], source_spaced: bool, target_spaced: bool
) -> tuple[str, Callable[[Iterable[Iterable[Link]]], list[Link]]]:
    """The whole output, and a function that moves each sentence's links to their places in the whole."""
    waiting, texts, starts = iter(outputs), [], []
    for number, (message, pieces, _, accelerator) in enumerate(passages):
        text = ""
        for at, (before, start, end, after) in enumerate(pieces, 1):
            text += before
            if start < end:
                starts.append((number, start, len(text)))
                text += next(waiting)
                is_sentence = target_spaced and SENTENCE_END.search(message.text, max(start, end - 4), end)
                if at < len(pieces) and (source_spaced != target_spaced or is_sentence):
                    after = _with_gap(after, target_spaced)
            text += after
        texts.append(Edited(text))
        texts[-1].apply(accelerator.placed_in(text) if accelerator else ())
    whole, offsets = passages[0].message.filled(iter(texts))

    def moved(links: Iterable[Link], number: int, start: int, at: int) -> Iterator[Link]:
        message, offset = passages[number].message, offsets[number]
        for (first, past), (left, right), mark in links:
            if message.text[start + first : start + past] not in message.choices:
                first, past = message.edited.back(start + first, start + past)
                left, right = texts[number].forward(at + left, at + right)
                yield Link(
                    (message.offset + first, message.offset + past), (offset + left, offset + right), mark
                )

    def place(links: Iterable[Iterable[Link]]) -> list[Link]:
        found = [link for each, start in zip(links, starts, strict=True) for link in moved(each, *start)]
        return sorted(found, key=lambda link: link.output)

    return whole, place


def _with_gap(after: str, is_spaced: bool) -> str:
    """Sentences have a space between them if the target language has spaces, unless layout separates them."""
    bare = after.removesuffix(" ")
    return after if "\\" in bare or any(map(str.isspace, bare)) else bare + " " * is_spaced
