"""Which column is the source and which the target."""

from fewpair.common.errors import InputError
from fewpair.corpus.languages import language_of, likeness
from fewpair.corpus.rows import Languages, ReadOptions
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.roles import Role, language_in


def source_first(layout: Layout, read_options: ReadOptions) -> list[int]:
    """The source, then every column that could be its target. Empty if the source is unclear."""
    wanted = read_options.source_lang, read_options.target_lang
    if layout.grid.is_catalogue:
        return _catalogue_order(layout, wanted)
    texts = layout.texts(at_least=2)
    in_languages = [column for column in texts if language_in(layout.names[column])]
    for language in filter(language_of, wanted):
        if len(texts) == len(in_languages) > 1 and not layout.in_language(language):
            raise _lacks(layout, str(language), [layout.names[column] for column in texts])
    sources, targets = map(layout.in_language, wanted)
    if sources == targets:  # A rewriting task: the language does not tell the sides apart.
        sources = targets = []
    declared = layout.in_language(layout.grid.languages[0]) or layout.side(Role.SOURCE)
    if len(in_languages) > 1:  # Beside two languages, `source` tells where a pair came from.
        texts, declared = in_languages, [column for column in declared if column in in_languages]
    sources = sources or [column for column in declared if column not in targets]
    targets = targets or [column for column in layout.side(Role.TARGET) if column not in sources]
    others = [column for column in texts if column not in sources + targets]
    if not sources:
        sources, others = (others, []) if targets else (others[:1], others[1:])
    return sources + (targets or others) if len(sources) == 1 else []


def languages_of(layout: Layout, columns: list[int]) -> Languages:
    known = layout.grid.languages if layout.grid.is_catalogue else list(map(language_in, layout.names))
    return known[columns[0]], known[columns[-1]]


def _catalogue_order(layout: Layout, wanted: Languages) -> list[int]:
    """A catalogue may not say what language its source is in."""
    declared = layout.grid.languages
    fits = {}
    for order in (0, 1), (1, 0):
        sides = [(want, declared[column]) for want, column in zip(wanted, order, strict=True)]
        if all(likeness(want, has) for want, has in sides if language_of(want) and has):
            fits[order] = sum(likeness(want, has) for want, has in sides)
    if not fits:
        raise _lacks(layout, " with ".join(filter(None, wanted)), list(filter(None, declared)))
    return list(max(fits, key=fits.__getitem__))


def _lacks(layout: Layout, language: str, present: list[str]) -> InputError:
    return InputError(
        f"{layout.grid.name} holds {', '.join(present)}, not {language}. "
        "Check --source-lang and --target-lang, or choose the sides with --columns."
    )
