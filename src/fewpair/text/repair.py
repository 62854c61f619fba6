"""The check of a finished translation, whoever wrote it."""

from collections.abc import Collection

from fewpair.text.protected import find_spans, hidden
from fewpair.text.restoring.draft import as_wanted
from fewpair.text.restoring.spans import are_kept
from fewpair.text.segmenting.markup import find_markup
from fewpair.text.segmenting.message import Message


def keeps_spans(source: str, output: str, kinds: Collection[str]) -> bool:
    """Whether a translation has each span of its source once, and those that must be in order so."""
    messages = Message.of(source), Message.of(output)
    wanted, found = ([span for part in each.parts() for span in part.spans(kinds)] for each in messages)
    if are_kept(as_wanted(found, wanted), wanted, in_order=not messages[0].choices):  # Plurals may swap.
        return True
    # Markup that stood inside a number or an address has moved to its edge.
    tags, bare = [], []
    for text in source, output:
        markup = find_markup(text, find_spans(text, kinds))
        tags.append([tag.text for tag in markup])
        bare.append(hidden(text, markup, ""))
    return bool(tags[0]) and tags[0] == tags[1] and keeps_spans(bare[0], bare[1], kinds)
