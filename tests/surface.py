"""Lists what programs can depend on: names, keywords, options, flags and the keys of JSON output."""

import dataclasses
import inspect
import json
import re

import typer
from toy import write_lines

import fewpair
from fewpair.cli.app import app

INTERNAL = {"direction", "way"}
# The keys under these are the data's or the model's own: labels, words and features.
OPEN_ENDED = {"scores", "weights", "probabilities", "classes", "words", "prior", "members", "labels"}


def python_names():
    for name in fewpair.__all__:
        yield name
        value = getattr(fewpair, name)
        if inspect.isfunction(value) or name == "Classifier":
            yield from _parameters(name, value)
        elif dataclasses.is_dataclass(value) and name != "Translator":
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(value))
        if name in ("Translator", "Classifier"):
            yield from _members(name, value)
        if name == "Translator":
            yield from _parameters(name, value)


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        for place, each in enumerate(p for p in command.params if p.param_type_name == "argument"):
            yield f"{name} argument {place}"
            yield from () if each.required else [f"{name} argument {place}, optional"]
        for each in command.params:
            yield from (f"{name} {flag}" for flag in (*each.opts, *each.secondary_opts) if flag[0] == "-")


def json_keys(cli, fixtures, folder):
    pairs = [
        (f"Na kimimu {n} pumapi wa tupami{'a' * n}.", f"The sebode {n} a rodo{'o' * n}.") for n in range(30)
    ]
    labelled = [(f"{word} {n} {word}s", word) for n in range(15) for word in ("red", "blue")]
    pairs, labelled = write_lines(folder / "pairs.tsv", pairs), write_lines(folder / "labelled.tsv", labelled)
    translator, classifier = folder / "translator", folder / "classifier"
    assert cli("train", "--pairs", pairs, "-o", translator).status == 0
    assert cli("train-classifier", labelled, "-o", classifier).status == 0
    commands = {
        "translate": ["translate", fixtures / "counts", "--nbest", 2],
        "classify": ["classify", classifier, "--explain"],
        "evaluate translator": ["evaluate", fixtures / "counts", pairs, "--against", translator],
        "evaluate classifier": ["evaluate", classifier, labelled, "--against", classifier],
        "inspect translator": ["inspect", translator],
        "inspect classifier": ["inspect", classifier],
        "inspect pairs": ["inspect", pairs],
        "inspect labels": ["inspect", labelled],
        "curve": ["curve", labelled, "--sizes", "10", "--draws", 1],
    }
    for name, arguments in commands.items():
        result = cli(*arguments, "--json", stdin="Na kimimu mikipu pumapi wa tupami red.\n")
        assert result.status == 0, result.err
        yield from (f"{name}: {path}" for path in dict.fromkeys(paths(json.loads(result.out))))


def paths(value, prefix=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from () if key in OPEN_ENDED else paths(item, f"{prefix}{key}.")
    elif isinstance(value, list):
        for item in value:
            yield from paths(item, prefix)


def _members(name, owner):
    for member, value in vars(owner).items():
        if member not in INTERNAL and not re.match(r"_|set_\w+_request", member):
            yield f"{name}.{member}"
            yield from _parameters(f"{name}.{member}", value) if inspect.isfunction(value) else ()


def _parameters(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind != each.VAR_KEYWORD:
            position = f" at {place}" if each.kind == each.POSITIONAL_OR_KEYWORD else ""
            yield f"{name}({each.name}{'' if each.default is each.empty else f'={each.default!r}'}){position}"
