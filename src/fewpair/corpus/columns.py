"""Chooses the columns to read: those the user names, else by their names, else by their content."""

from collections.abc import Callable

from fewpair.corpus.languages import language_of, likeness
from fewpair.corpus.layout import Layout
from fewpair.corpus.roles import Role, language_in, role_of
from fewpair.corpus.rows import Languages, Reading
from fewpair.errors import InputError

Chooser = Callable[[Layout, Reading], list[int]]


def pair_columns(layout: Layout, reading: Reading) -> list[int]:
    if reading.columns:
        return _named(layout, reading, "the source and the target", counts=(2,))
    columns = _source_first(layout, reading)
    if len(columns) != 2:
        raise _unsure(layout, "the source and the target")
    return columns


def reference_columns(layout: Layout, reading: Reading) -> list[int]:
    if reading.columns:
        return _named(layout, reading, "the source and its references", counts=range(2, layout.width + 1))
    columns = _source_first(layout, reading)
    if not any(layout.names):  # A column that few rows fill is a further reference here, not a note.
        further = [column for column in _used(layout) if column > max(columns, default=layout.width)]
        columns += [each for each in further if layout.profiles[each].is_sparse]
    if len(columns) < 2 or len({language_in(layout.names[column]) for column in columns[1:]} - {None}) > 1:
        raise _unsure(layout, "the source and its references")
    return columns


def labelled_columns(layout: Layout, reading: Reading) -> list[int]:
    if reading.columns:
        return _named(layout, reading, "the text and the label", counts=(2,))
    profiles, used = layout.profiles, _used(layout)
    labels = _with_role(layout, Role.LABEL) or _with_role(layout, Role.TARGET)
    if len(labels) > 1:  # Data sets often give a label both as a number and as a name.
        labels = [column for column in labels if not profiles[column].is_data] or labels[:1]
    others = [column for column in used if column not in labels]
    texts = _with_role(layout, Role.TEXT) or _with_role(layout, Role.SOURCE)
    texts = texts or _without_asides(layout, others, keep=1)
    if not labels and len(texts) == 2 == len(used):
        first, second = (profiles[column] for column in used)
        is_label_first = (len(first.values), 2 * first.length) < (len(second.values), second.length)
        return used[::-1] if is_label_first and first.length < second.length else used
    if not labels:
        labels = [column for column in used if column not in texts]
        if len(labels) > 1:
            labels = [column for column in labels if 1 < len(profiles[column].values) < profiles[column].rows]
    if len(texts) != 1 or len(labels) != 1:
        raise _unsure(layout, "the text and the label")
    return texts + labels


def text_column(layout: Layout, reading: Reading, side: int, is_only_file: bool = False) -> list[int]:
    """`side` is 0 for the source and 1 for the target. Of two named columns, it picks one.

    A file to answer is the command's only file: `--columns` must fit it, and else its first text is taken.
    """
    if layout.width == 1 and not (is_only_file and reading.columns):
        return [0]
    if reading.columns:
        named = _named(layout, reading, "the text", counts=(1, 2), side=side)
        return named[:1]
    language = (reading.source_lang, reading.target_lang)[side]
    if layout.grid.names == ["source", "target"]:
        return [_source_first(layout, reading)[side]]
    columns = (
        _in_language(layout, language)
        or _with_role(layout, (Role.SOURCE, Role.TARGET)[side])
        or _with_role(layout, Role.TEXT)
        or _without_asides(layout, _used(layout), keep=1)
    )
    if len(columns) > 1 and not is_only_file:
        columns = [column for column in columns if layout.profiles[column].is_prose]
    if not columns or (len(columns) > 1 and not is_only_file):
        raise _unsure(layout, "the text", count=1)
    return columns[:1]


def looks_labelled(layout: Layout) -> bool:
    sides = sum(
        bool(language_in(name)) or role_of(name) in (Role.SOURCE, Role.TARGET) for name in layout.names
    )
    texts = _without_asides(layout, _used(layout), keep=0)
    if _with_role(layout, Role.LABEL):
        return sides < 2 and (len(texts) < 2 or len(_used(layout)) == 2)
    has_prose = len(texts) == 1 and layout.profiles[texts[0]].is_prose
    return has_prose and not sides and any(each.values and each.repeats for each in layout.profiles)


def languages_of(layout: Layout, columns: list[int]) -> Languages:
    if layout.grid.names == ["source", "target"]:
        return layout.grid.languages[columns[0]], layout.grid.languages[columns[-1]]
    return language_in(layout.names[columns[0]]), language_in(layout.names[columns[-1]])


def _source_first(layout: Layout, reading: Reading) -> list[int]:
    """The columns of text, in the direction that the user or the file asks for."""
    wanted = reading.source_lang, reading.target_lang
    if layout.grid.names == ["source", "target"]:
        return _bilingual(layout, wanted)
    sources, targets = (_in_language(layout, language) for language in wanted)
    texts = _without_asides(layout, _used(layout), keep=2)
    in_languages = [column for column in texts if language_in(layout.names[column])]
    for language, found in zip(wanted, (sources, targets), strict=True):
        if language_of(language) and not found and len(texts) == len(in_languages) > 1:
            raise _lacks(layout, str(language), [layout.names[column] for column in texts])
    if sources == targets:  # A rewriting task: the language does not tell the sides apart.
        sources = targets = []
    declared = _in_language(layout, layout.grid.languages[0]) or _with_role(layout, Role.SOURCE)
    if len(in_languages) > 1 and not set(declared) & set(in_languages):  # `source` may name a provenance.
        declared = []
    sources = sources or [column for column in declared if column not in targets]
    targets = targets or [column for column in _with_role(layout, Role.TARGET) if column not in sources]
    others = [
        column for column in (in_languages if len(in_languages) > 1 else texts) if column not in sources
    ]
    others = [column for column in others if column not in targets]
    if len(sources) > 1 or (targets and not sources and len(others) > 1):
        return []
    return (sources or others[:1]) + (targets or (others if sources else others[1:]))


def _bilingual(layout: Layout, wanted: Languages) -> list[int]:
    """A catalogue has two sides, and may not say what language its source is in."""
    declared = layout.grid.languages

    def fit(order: list[int]) -> int:
        matches = [likeness(wanted[side], declared[column]) for side, column in enumerate(order)]
        clashes = [language_of(wanted[side]) and declared[column] for side, column in enumerate(order)]
        return (
            -1
            if any(clash and not match for clash, match in zip(clashes, matches, strict=True))
            else sum(matches)
        )

    order = max([0, 1], [1, 0], key=fit)
    if fit(order) < 0:
        raise _lacks(layout, " with ".join(filter(None, wanted)), list(filter(None, declared)))
    return order


def _used(layout: Layout) -> list[int]:
    used = [column for column, profile in enumerate(layout.profiles) if profile.values]
    return used if used and layout.grid.names != ["source", "target"] else list(range(layout.width))


def _with_role(layout: Layout, role: Role) -> list[int]:
    return [column for column, name in enumerate(layout.names) if role_of(name) is role]


def _in_language(layout: Layout, language: str | None) -> list[int]:
    names = [name if role_of(name) is not Role.ASIDE else "" for name in layout.names]
    scores = [likeness(name, language) or likeness(language_in(name), language) for name in names]
    return [column for column, score in enumerate(scores) if 0 < score == max(scores)]


def _without_asides(layout: Layout, columns: list[int], keep: int) -> list[int]:
    """Leave out ids, notes and the like. Content counts only if `keep` columns remain: digits may be text."""
    columns = [column for column in columns if role_of(layout.names[column]) is not Role.ASIDE]
    profiles = layout.profiles
    for is_aside in (
        lambda column: profiles[column].is_data,
        lambda column: profiles[column].is_aside and not language_in(layout.names[column]),
    ):
        remaining = [column for column in columns if not is_aside(column)]  # type: ignore[no-untyped-call]
        columns = remaining if len(remaining) >= keep else columns
    return columns


def _named(
    layout: Layout, reading: Reading, purpose: str, counts: range | tuple[int, ...], side: int | None = None
) -> list[int]:
    names = reading.named_columns
    if len(names) not in counts:
        raise InputError(
            f"--columns {reading.columns} must name {purpose} in {layout.grid.name}. {_menu(layout)}"
        )
    columns = []
    for name in names if side is None or len(names) == 1 else [names[side]]:
        is_number = name.isascii() and name.isdigit() and 0 < int(name[:9]) <= layout.width
        exact = [
            column for column, each in enumerate(layout.names) if name and each.casefold() == name.casefold()
        ]
        found = [int(name) - 1] if is_number else exact or _in_language(layout, name)
        if len(found) != 1:
            problem = "several columns named" if found else "no column"
            raise InputError(f"{layout.grid.name} has {problem} '{name}' for --columns. {_menu(layout)}")
        columns += found
    if len(set(columns)) < len(columns):
        raise InputError(f"--columns {reading.columns} names one column twice. {_menu(layout)}")
    return columns


def _menu(layout: Layout) -> str:
    examples = [next(iter(profile.values), "") for profile in layout.profiles[:12]]
    shown = [
        f"{number} = {(layout.names[number - 1] or text)[:30]!r}" for number, text in enumerate(examples, 1)
    ]
    return f"Its columns are: {', '.join(shown)}{', ...' * (layout.width > len(shown))}."


def _unsure(layout: Layout, purpose: str, count: int = 2) -> InputError:
    name, used = layout.grid.name, _used(layout)
    if len(used) < count:
        return InputError(
            f"{name}, line {layout.grid.lines[layout.body[0]]}: found one column of text, and {purpose} "
            "need two. Separate them with a tab, or save the file as CSV."
        )
    likely = _without_asides(layout, used, keep=count)
    example = ",".join(str(column + 1) for column in (likely if len(likely) >= count else used)[:count])
    return InputError(
        f"Cannot tell where {name} has {purpose}. {_menu(layout)} "
        f"Choose by name or number, as in --columns {example}"
    )


def _lacks(layout: Layout, language: str, present: list[str]) -> InputError:
    return InputError(
        f"{layout.grid.name} holds {', '.join(present)}, not {language}. "
        "Check --source-lang and --target-lang, or choose the sides with --columns."
    )
