"""Chooses the columns to read: those the user names, else by their names, else by their content."""

import re
from collections.abc import Callable, Container
from typing import Literal

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus.answers.labels import MULTI_LABEL_ADVICE
from fewpair.corpus.languages import language_of, similarity
from fewpair.corpus.rows import Languages, OtherLanguageError, ReadOptions
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.roles import Role, language_in, role_of

Chooser = Callable[[Layout, ReadOptions], list[int]]
_NOT_ANSWERS = re.compile(r"(\b|_)(id|e-?mail)$|(?-i:I[dD])$", re.IGNORECASE)


def pair_columns(layout: Layout, read_options: ReadOptions) -> list[int]:
    purpose = "the source and the target"
    columns = named_columns(layout, read_options.named_columns, purpose, {2})
    columns = columns or source_first(layout, read_options)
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
    profiles = layout.profiles
    targets = [column for column in layout.with_role(Role.TARGET) if profiles[column].repeats]
    labels = columns_named_as_labels(layout) or (
        targets if len(layout.used) > 2 else layout.with_role(Role.TARGET)
    )
    if any(layout.names[column].endswith(".2") for column in labels):  # The second item of a JSON list
        raise InputError(f"{layout.grid.name} gives some texts several labels. {MULTI_LABEL_ADVICE}")
    texts = layout.with_role(Role.TEXT) or layout.with_role(Role.SOURCE)
    texts = texts or [column for column in layout.texts(at_least=1) if column not in labels]
    if not labels and len(texts) == len(layout.used) == 2:
        first, second = (profiles[column] for column in texts)
        is_briefer = (len(first.values), 2 * first.length) < (len(second.values), second.length)
        return texts[::-1] if is_briefer and first.length < second.length else texts
    if labels:
        texts = [answer_column(layout, read_options, besides=labels)]
    labels = labels or _possible_labels(layout, texts)
    if len(texts) != 1 or len(labels) != 1:
        raise _unsure(layout, purpose)
    return texts + labels


def answer_column(layout: Layout, read_options: ReadOptions, besides: Container[int] = ()) -> int:
    """The column of texts to label: the first that the user names, or else the one that says most."""
    if layout.width == 1:  # Any --columns are meant for the command's other files.
        return 0
    if names := read_options.named_columns:
        return named_columns(layout, names[:1], "the text", {1})[0]
    if not (columns := [column for column in layout.used if column not in besides]):
        raise InputError(f"{layout.grid.name} holds no text.")
    return _richest(layout, columns)


def tell_column(layout: Layout, column: int, read_options: ReadOptions) -> None:
    if layout.width > 1 and not read_options.columns:
        message = "%s: reading column %s. Choose another with --columns."
        log.info(message, layout.grid.name, layout.title_of(column))


def text_column(layout: Layout, read_options: ReadOptions, side: int) -> list[int]:
    """Of unpaired text. `side` is 0 for the source and 1 for the target."""
    if layout.width == 1:  # Any --columns are meant for the command's other files.
        return [0]
    if read_options.answers:
        return [answer_column(layout, read_options)]
    columns = _text_columns(layout, read_options, side)
    if len(columns) > 1:
        columns = [column for column in columns if layout.profiles[column].is_prose]
    if len(columns) != 1:
        raise _unsure(layout, "the text", count=1)
    return columns


def column_to_answer(layout: Layout, read_options: ReadOptions) -> int:
    if read_options.answers:
        return answer_column(layout, read_options)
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


def holds(layout: Layout) -> Literal["pairs", "labelled texts", "texts"]:
    """What a table of several columns seems to hold."""
    sides = sum(
        bool(language_in(name)) or role_of(name) in (Role.SOURCE, Role.TARGET) for name in layout.names
    )
    texts = layout.texts(at_least=0)
    prose = [
        each for each in layout.used if layout.profiles[each].is_prose and not layout.profiles[each].is_data
    ]
    if sides > 1:
        return "pairs"
    if set(layout.with_role(Role.LABEL)) & set(layout.used):
        return "labelled texts" if len(set(texts) & set(prose)) < 2 or len(layout.used) == 2 else "pairs"
    if len(texts) > 1 or any(map(language_in, layout.names)) or not prose:
        return "pairs"
    labels = _possible_labels(layout, [_richest(layout, layout.used)])
    if len(labels) == 1 and layout.profiles[labels[0]].repeats:
        return "labelled texts"
    return "texts" if any(layout.names) else "pairs"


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
    # Beside two languages, `source` tells where a pair came from. A declared one may be unknown to us.
    if len(in_languages) > 1 and not layout.in_language(layout.grid.languages[0]):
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
        score = sum(similarity(want, has) for want, has in sides)
        is_likely = order == (0, 1) or score or similarity(wanted[1], "en")
        if is_likely and all(similarity(want, has) for want, has in sides if language_of(want) and has):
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


def _richest(layout: Layout, columns: list[int]) -> int:
    """Of the columns of words, one that is named as text comes first, unless it only holds categories."""

    def rank(column: int) -> tuple[bool, bool, int]:
        profile, role = layout.profiles[column], role_of(layout.names[column])
        is_words = not (profile.is_data or role is Role.LABEL or _NOT_ANSWERS.search(layout.names[column]))
        return is_words, role in (Role.TEXT, Role.SOURCE) and not profile.repeats, profile.information

    return max(columns, key=rank)


def _possible_labels(layout: Layout, texts: list[int]) -> list[int]:
    """Of several columns, those that are neither an id, a constant nor a fact about the respondent."""
    columns = [column for column in layout.used if column not in texts]
    return [
        column
        for column in columns
        if role_of(layout.names[column]) is not Role.ASIDE
        and (len(columns) == 1 or 1 < len(layout.profiles[column].values) < layout.profiles[column].rows)
    ]


def columns_named_as_labels(layout: Layout) -> list[int]:
    """Data sets often give a label both as a number and as a name. People's labels outrank a model's."""
    labels = layout.with_role(Role.LABEL)
    filled = [column for column in labels if column in layout.used]
    by_people = [
        each for each in filled if not "".join(layout.names[each + 1 :][:1]).startswith("probability")
    ]
    labels = by_people or filled or labels
    labels = [column for column in labels if "label" in layout.names[column].casefold()] or labels
    return [column for column in labels if not layout.profiles[column].is_data] or labels[:1]


def named_columns(
    layout: Layout, names: list[str], purpose: str, counts: Container[int], flag: str = "--columns"
) -> list[int]:
    columns = [_find(layout, name, flag) for name in names]
    if names and (len(columns) not in counts or len(set(columns)) < len(columns)):
        raise InputError(f"{flag} must name {purpose} in {layout.grid.name}, once each. {layout.menu()}")
    return columns


def _find(layout: Layout, name: str, flag: str) -> int:
    numbered = [column for column in range(layout.width) if name == str(column + 1)]
    headings = [[each.casefold() for each in names] for names in layout.headings]
    named = [column for column, each in enumerate(headings) if name.casefold() in each[:1]]
    worded = [column for column, each in enumerate(headings) if name.casefold() in each]
    found = numbered or named or worded or layout.in_language(name)
    if len(found) != 1:
        problem = "several columns named" if found else "no column"
        raise InputError(f"{layout.grid.name} has {problem} '{name}' for {flag}. {layout.menu()}")
    return found[0]


def _unsure(layout: Layout, purpose: str, count: int = 2) -> InputError:
    if len(layout.used) < count:
        return InputError(
            f"{layout.grid.name}, line {layout.grid.lines[layout.body[0]]}: too few columns hold text for "
            f"{purpose}. Put a tab between the cells, or save the file as CSV."
        )
    likely = layout.texts(at_least=count)
    if "label" in purpose:
        text = _richest(layout, layout.used)
        likely = [text, *sorted(set(layout.used) - {text}, reverse=True)]
    example = ",".join(
        str(column + 1) for column in (likely if len(likely) >= count else layout.used)[:count]
    )
    return InputError(
        f"Cannot tell where {layout.grid.name} has {purpose}. {layout.menu()} "
        f"Choose by name or number, as in --columns {example}"
    )
