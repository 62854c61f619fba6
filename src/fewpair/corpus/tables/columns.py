"""Chooses the columns to read: those the user names, else by their names, else by their content."""

from collections.abc import Callable, Container

from fewpair.common.errors import InputError
from fewpair.corpus.labels import MULTI_LABEL_ADVICE
from fewpair.corpus.languages import language_of, likeness
from fewpair.corpus.rows import Languages, OtherLanguageError, ReadOptions
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.roles import Role, language_in, role_of

Chooser = Callable[[Layout, ReadOptions], list[int]]


def pair_columns(layout: Layout, read_options: ReadOptions) -> list[int]:
    purpose = "the source and the target"
    columns = named_columns(layout, read_options.named_columns, purpose, {2}) or source_first(
        layout, read_options
    )
    if len(columns) != 2:
        raise _unsure(layout, purpose)
    return columns


def term_columns(layout: Layout, read_options: ReadOptions) -> list[int]:
    """Whatever stands beyond a term's translation is a note, unless the header names another language."""
    columns = source_first(layout, read_options)
    is_plain = len(columns) > 2 and not any(language_in(layout.names[column]) for column in columns[2:])
    return columns[:2] if is_plain else pair_columns(layout, read_options)


def reference_columns(layout: Layout, read_options: ReadOptions) -> list[int]:
    purpose = "the source and its references"
    if read_options.columns:
        return named_columns(layout, read_options.named_columns, purpose, range(2, layout.width + 1))
    columns = source_first(layout, read_options)
    if columns and not any(layout.names):  # A column that few rows fill is a further reference, not a note.
        columns += [each for each in layout.used if each > max(columns) and layout.profiles[each].is_sparse]
    if len(columns) < 2 or len({language_in(layout.names[column]) for column in columns[1:]} - {None}) > 1:
        raise _unsure(layout, purpose)
    return columns


def labelled_columns(layout: Layout, read_options: ReadOptions) -> list[int]:
    purpose = "the text and the label"
    if read_options.columns:
        return named_columns(layout, read_options.named_columns, purpose, {2})
    profiles, labels = layout.profiles, _named_labels(layout)
    if any(layout.names[column].endswith(".2") for column in labels):  # The second item of a JSON list
        raise InputError(f"{layout.grid.name} gives some texts several labels. {MULTI_LABEL_ADVICE}")
    texts = layout.with_role(Role.TEXT) or layout.with_role(Role.SOURCE)
    texts = texts or [column for column in layout.texts(at_least=1) if column not in labels]
    if not labels and len(texts) == len(layout.used) == 2:
        first, second = (profiles[column] for column in texts)
        is_briefer = (len(first.values), 2 * first.length) < (len(second.values), second.length)
        return texts[::-1] if is_briefer and first.length < second.length else texts
    labels = labels or [column for column in layout.used if column not in texts]
    if len(labels) > 1:  # Neither an id nor a constant
        labels = [column for column in labels if 1 < len(profiles[column].values) < profiles[column].rows]
    if len(texts) != 1 or len(labels) != 1:
        raise _unsure(layout, purpose)
    return texts + labels


def text_column(layout: Layout, read_options: ReadOptions, side: int) -> list[int]:
    """Of unpaired text. `side` is 0 for the source and 1 for the target."""
    if layout.width == 1:  # Any --columns are meant for the command's other files.
        return [0]
    columns = _text_columns(layout, read_options, side)
    if len(columns) > 1:
        columns = [column for column in columns if layout.profiles[column].is_prose]
    if len(columns) != 1:
        raise _unsure(layout, "the text", count=1)
    return columns


def column_to_answer(layout: Layout, read_options: ReadOptions) -> int:
    columns = _text_columns(layout, read_options, side=0) or layout.used
    if not columns:
        raise InputError(f"{layout.grid.name} holds no text.")
    return columns[0]


def column_to_fill(layout: Layout, read_options: ReadOptions) -> int | None:
    """The second column that the user names, or else the one in the target language."""
    if len(read_options.named_columns) == 2:
        return named_columns(layout, read_options.named_columns, "the source and the target", {2})[1]
    found = layout.in_language(read_options.target_lang) if layout.body else []
    return found[0] if len(found) == 1 and found[0] != column_to_answer(layout, read_options) else None


def looks_labelled(layout: Layout) -> bool:
    sides = sum(
        bool(language_in(name)) or role_of(name) in (Role.SOURCE, Role.TARGET) for name in layout.names
    )
    texts = layout.texts(at_least=0)
    if layout.with_role(Role.LABEL):
        return sides < 2 and (len(texts) < 2 or len(layout.used) == 2)
    has_prose = len(texts) == 1 and layout.profiles[texts[0]].is_prose
    return has_prose and not sides and any(layout.profiles[column].repeats for column in layout.used)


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
    declared = layout.in_language(layout.grid.languages[1]) or layout.side(Role.TARGET)
    targets = targets or [column for column in declared if column not in sources]
    others = [column for column in texts if column not in sources + targets]
    if not sources:
        if len(others) > 1:  # Beside zh-TW as the target, zh-CN is another target and not the source.
            named = {_primary(layout.names[column]) for column in targets} - {""}
            others = [column for column in others if _primary(layout.names[column]) not in named]
        sources, others = (others, []) if targets else (others[:1], others[1:])
    return sources + (targets or others) if len(sources) == 1 else []


def languages_of(layout: Layout, columns: list[int]) -> Languages:
    known = layout.grid.languages if layout.grid.is_catalogue else list(map(language_in, layout.names))
    return known[columns[0]], known[columns[-1]]


def _primary(name: str) -> str:
    return (language_in(name) or "").partition("-")[0]


def _catalogue_order(layout: Layout, wanted: Languages) -> list[int]:
    """A catalogue may not say what language its source is in. It is turned round only if that is English."""
    declared = layout.grid.languages
    fits = {}
    for order, known in ((0, 1), declared), ((1, 0), (declared[1], declared[0])):
        sides = list(zip(wanted, known, strict=True))
        score = sum(likeness(want, has) for want, has in sides)
        is_likely = order == (0, 1) or score or likeness(wanted[1], "en")
        if is_likely and all(likeness(want, has) for want, has in sides if language_of(want) and has):
            fits[order] = score
    if not fits:
        raise _lacks(layout, " with ".join(filter(None, wanted)), list(filter(None, declared)))
    return list(max(fits, key=fits.__getitem__))


def _lacks(layout: Layout, language: str, present: list[str]) -> InputError:
    return OtherLanguageError(
        f"{layout.grid.name} holds {', '.join(present)}, not {language}. "
        "Check --source-lang and --target-lang, or choose the sides with --columns."
    )


def _text_columns(layout: Layout, read_options: ReadOptions, side: int) -> list[int]:
    if names := read_options.named_columns:
        return named_columns(layout, [names[side]] if len(names) == 2 else names, "the text", {1})
    if layout.grid.is_catalogue:
        return [source_first(layout, read_options)[side]]
    return (
        layout.in_language((read_options.source_lang, read_options.target_lang)[side])
        or layout.side((Role.SOURCE, Role.TARGET)[side])
        or layout.with_role(Role.TEXT)
        or layout.texts(at_least=1)
    )


def _named_labels(layout: Layout) -> list[int]:
    """Data sets often give a label both as a number and as a name."""
    labels = layout.with_role(Role.LABEL) or layout.with_role(Role.TARGET)
    labels = [column for column in labels if "label" in layout.names[column].casefold()] or labels
    return [column for column in labels if not layout.profiles[column].is_data] or labels[:1]


def named_columns(layout: Layout, names: list[str], purpose: str, counts: Container[int]) -> list[int]:
    columns = [_find(layout, name) for name in names]
    if names and (len(columns) not in counts or len(set(columns)) < len(columns)):
        raise InputError(f"--columns must name {purpose} in {layout.grid.name}, once each. {layout.menu()}")
    return columns


def _find(layout: Layout, name: str) -> int:
    numbered = [column for column in range(layout.width) if name == str(column + 1)]
    named = [
        column for column, each in enumerate(layout.names) if name and each.casefold() == name.casefold()
    ]
    found = numbered or named or layout.in_language(name)
    if len(found) != 1:
        problem = "several columns named" if found else "no column"
        raise InputError(f"{layout.grid.name} has {problem} '{name}' for --columns. {layout.menu()}")
    return found[0]


def _unsure(layout: Layout, purpose: str, count: int = 2) -> InputError:
    if len(layout.used) < count:
        return InputError(
            f"{layout.grid.name}, line {layout.grid.lines[layout.body[0]]}: too few columns hold text for "
            f"{purpose}. Put a tab between the cells, or save the file as CSV."
        )
    likely = layout.texts(at_least=count)
    example = ",".join(
        str(column + 1) for column in (likely if len(likely) >= count else layout.used)[:count]
    )
    return InputError(
        f"Cannot tell where {layout.grid.name} has {purpose}. {layout.menu()} "
        f"Choose by name or number, as in --columns {example}"
    )
