"""A localisation job: train on the German catalogues of other programs, then fill one program's PO file.

    python -m benchmarks.localisation DJANGO_FOLDER admin
    python -m benchmarks.localisation /usr/share/locale wget --train coreutils tar grep findutils diffutils

A program is a file's name, or in Django an application's. Needs GNU gettext.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import polib
from sacrebleu.metrics import CHRF

from benchmarks.common import FEWPAIR, print_table

# Written apart from the translator's own patterns, so that it does not mark its own work.
PLACEHOLDER = re.compile(
    r"%(?:\(\w+\)|\d+\$)?[-+#0']*[\d*]*(?:\.[\d*]+)?[hlLjzt]{0,2}[a-zA-Z%]|\{\w*\}|</?[a-z]+(?: [^<>]*)?>"
)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("held_out")
    parser.add_argument("--train", nargs="+", help="the programs to train on (default: all others)")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--keep", type=Path, help="a folder for the model and the filled file")
    arguments = parser.parse_args()
    catalogues = catalogues_in(arguments.folder)
    training = [
        path
        for name in arguments.train or catalogues
        if name != arguments.held_out
        for path in catalogues[name]
    ]
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.keep or Path(scratch)
        work.mkdir(exist_ok=True)
        reference = joined(catalogues[arguments.held_out])
        outputs = fill(blank_of(reference, work), training, arguments.method, work)
        report(reference, joined(training), outputs)


def catalogues_in(folder):
    found = defaultdict(list)
    for path in sorted(folder.glob("**/de/LC_MESSAGES/*.[pm]o")):
        if path.suffix == ".po" or not path.with_suffix(".po").exists():
            found[path.parents[3].name if path.stem.startswith("django") else path.stem].append(path)
    return found


def joined(paths):
    """The finished entries of several catalogues."""
    whole = polib.POFile()
    whole.metadata = {
        "Language": "de",
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": "nplurals=2; plural=(n != 1);",
    }
    entries = {}
    for path in paths:
        text = (
            path.read_bytes()
            if path.suffix == ".po"
            else subprocess.check_output(["msgunfmt", path], stderr=subprocess.DEVNULL)
        )
        text = subprocess.check_output(
            ["msgconv", "--to-code=UTF-8"], input=text, stderr=subprocess.DEVNULL
        ).decode()
        for entry in polib.pofile(text).translated_entries():
            entries.setdefault((entry.msgctxt, entry.msgid), entry)
    whole.extend(entries.values())
    return whole


def blank_of(reference, work):
    """The catalogue as its first translator would get it."""
    blank = polib.pofile(str(reference))
    formats = set() if any("python-format" in entry.flags for entry in blank) else c_formats(blank)
    for entry in blank:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        entry.flags = sorted({*entry.flags, *["c-format"] * (entry.msgid in formats)})
    blank.save(work / "blank.po")
    return work / "blank.po"


def c_formats(catalogue):
    """An MO file has lost the flags that make msgfmt check placeholders. xgettext sets them again."""
    program = "".join(f'gettext("{polib.escape(entry.msgid)}");\n' for entry in catalogue)
    command = ["xgettext", "--language=C", "--from-code=UTF-8", "--output=-", "-"]
    template = subprocess.check_output(command, input=program, text=True, stderr=subprocess.DEVNULL)
    return {entry.msgid for entry in polib.pofile(template, encoding="utf-8") if "c-format" in entry.flags}


def fill(blank, training, method, work):
    pairs = [argument for path in training for argument in ("--pairs", path)]
    subprocess.run([*FEWPAIR, "train", *pairs, "--method", method, "-o", work / "model"], check=True)
    subprocess.run([*FEWPAIR, "translate", work / "model", blank, "-o", work / "filled.po"], check=True)
    joined(training).save(work / "compendium.po")
    merge = ["msgmerge", "--quiet", "--compendium", work / "compendium.po", os.devnull, blank]
    subprocess.run([*merge, "--output-file", work / "merged.po"], check=True)
    return {"msgmerge's fuzzy matches": work / "merged.po", "fewpair": work / "filled.po"}


def texts_of(catalogue):
    """For each form of each entry: its source and its translation. A program shows the source for a blank."""
    return {
        (entry.msgctxt, entry.msgid, form): (source, target or source)
        for entry in catalogue
        for form, target in (entry.msgstr_plural or {0: entry.msgstr}).items()
        for source in [entry.msgid_plural if form else entry.msgid]
    }


def report(reference, training, outputs):
    wanted, known = texts_of(reference), {source for source, _ in texts_of(training).values()}
    new = [key for key, (source, _) in wanted.items() if source not in known]
    marked = [key for key, (source, _) in wanted.items() if PLACEHOLDER.search(source)]
    print(f"{len(known)} sources trained on; {len(wanted)} texts held out, {len(new)} of them new\n")
    metric, rows = CHRF(), []
    for name, path in {"English left as it is": None, **outputs}.items():
        found = (
            texts_of(polib.pofile(path)) if path else {key: (pair[0],) * 2 for key, pair in wanted.items()}
        )
        scores = [
            metric.corpus_score([found[key][1] for key in keys], [[wanted[key][1] for key in keys]]).score
            for keys in (wanted, new)
        ]
        broken = [key for key in wanted if not is_intact(wanted[key][0], found[key][1])]
        intact = (
            f"{len(set(marked) - set(broken))} of {len(marked)}, {len(set(broken) - set(marked))} invented"
        )
        rows.append([name, *(f"{score:.1f}" for score in scores), intact, verdict(path) if path else ""])
    print_table(["System", "chrF", "chrF, new texts", "Placeholders intact", "`msgfmt --check`"], rows)
    print(f"\n{metric.get_signature()}")
    for key in broken:
        print("Broken:", json.dumps(found[key], ensure_ascii=False))


def is_intact(source, translation):
    return Counter(PLACEHOLDER.findall(source)) == Counter(PLACEHOLDER.findall(translation))


def verdict(path):
    """Without --use-fuzzy, msgfmt would skip every entry that is marked for review."""
    check = subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", "-", path], capture_output=True)
    errors = re.search(rb"(\d+) fatal error", check.stderr)
    return "passes" if check.returncode == 0 else f"fails ({errors[1].decode() if errors else '?'} errors)"


if __name__ == "__main__":
    main()
