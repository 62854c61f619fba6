"""`fewpair.themes`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from fewpair.classification.survey.keywords import EXAMPLES
from fewpair.classification.survey.keywords import Theme as Theme
from fewpair.classification.survey.themes import find_themes
from fewpair.common.compute import using_threads
from fewpair.common.errors import InputError, require_extra
from fewpair.common.files import PathLike
from fewpair.corpus import ReadOptions, check_output
from fewpair.corpus.answers.groups import read_answers
from fewpair.corpus.output import write_table
from fewpair.corpus.reader import Data
from fewpair.corpus.rows import Columns

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Themes:
    """The result of `fewpair.themes`. Iterating over it gives the themes, the largest first."""

    texts: int
    themes: list[Theme]

    def __iter__(self) -> Iterator[Theme]:
        return iter(self.themes)

    def __len__(self) -> int:
        return len(self.themes)

    def __str__(self) -> str:
        width = max(len(each.name) for each in self)
        lines = [f"{len(self)} themes in {self.texts:,} texts"]
        for each in self:
            example = " ".join(each.examples[0].split())[:100]
            lines += [
                f"{each.share:5.0%}  {each.name:{width}}  {', '.join(each.words)}",
                f"{'':{width + 9}}{example}",
            ]
        return "\n".join(lines)

    @property
    def codebook(self) -> dict[str, str]:
        """Each name with a description, as `classes` of `train_classifier` takes them."""
        return {each.name: " ".join([", ".join(each.words), *each.examples]) for each in self}

    def to_dict(self) -> dict[str, Any]:
        """The object that `fewpair themes --json` prints."""
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        """The table that `fewpair themes -o` writes."""
        return [
            {"name": each.name, "share": round(each.share, 3), "words": ", ".join(each.words)}
            | {f"example {n + 1}": "".join(each.examples[n : n + 1]) for n in range(EXAMPLES)}
            for each in self
        ]

    def to_pandas(self) -> "pandas.DataFrame":
        """Those rows as a DataFrame. It needs pandas."""
        import pandas

        return pandas.DataFrame(self.rows())


def themes(
    file: Data,
    n: int | None = None,
    *,
    output: PathLike | None = None,
    overwrite: bool = False,
    pretrained: str | None = None,
    threads: int | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
) -> Themes:
    """Propose a codebook: the themes of some texts, each with its words, typical texts and rough share.

    Args:
        file: The texts: a file, "-" for standard input, a pandas table or a list.
        n: How many themes to look for. By default there are more for more texts, up to 20.
        output: A codebook to write, for a person to edit and for `classes` to read: .csv, .xlsx or .txt.
        overwrite: Replace that file if it exists.
        pretrained: A sentence encoder's name or folder. It finds themes whose texts share few words.
        threads: How many cores to use. The default is all.
        encoding: The file's encoding, if it is not found.
        columns: A table's column of texts, by name or number.
    """
    if n is not None and not 2 <= n <= 200:
        raise InputError(f"Ask for 2 to 200 themes, not {n}.")
    check_output(
        output, file, endings=[".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".txt"], overwrite=overwrite
    )
    texts, encoder = read_answers(file, ReadOptions(encoding, columns)).texts, None
    if pretrained:
        require_extra("pretrained", "transformers", "--pretrained")
        from fewpair.classification.scorers.encoder import SentenceEncoder

        encoder = SentenceEncoder.fetch(pretrained)
    with using_threads(threads):
        result = Themes(len(texts), find_themes(texts, n, encoder))
    if str(output).lower().endswith(".txt"):
        write_table(["name", "words"], ([each.name, ", ".join(each.words)] for each in result), str(output))
    elif output:
        rows = result.rows()
        write_table(list(rows[0]), (list(row.values()) for row in rows), output, like=".csv")
    return result
