"""Large models under the noisy channel.

`compare` trains with a pretrained model and sets it beside the counts of the same run. For a translation
model used as it is, it also runs that model's beam search in bare CTranslate2. `replies` measures the
fixed check on a chat model's replies, with the dev references standing in for good replies.
"""

import random
import time
from collections import Counter
from dataclasses import replace
from tempfile import TemporaryDirectory

import regex

import fewpair
from benchmarks.common import parser, print_table, training_files
from fewpair.corpus import read_pairs
from fewpair.corpus.languages import name_of
from fewpair.phrase_based.word_aligner import WordAligner
from fewpair.scoring.metrics import headline
from fewpair.scoring.protocols import parts_of
from fewpair.scoring.system import Subsystem
from fewpair.translation.chat.replies import ReplyCheck

NAME = regex.compile(r"(?<=[\p{L},] )\p{Lu}\p{Ll}{2,}")
DIGITS = regex.compile(r"\d+")
REFUSALS = [
    "I'm sorry, but I can't help with that request.",
    "As an AI language model, I am not able to translate this text into the language that you ask for.",
    "I cannot translate this text, because it may contain harmful content. Is there anything else I can do?",
]


def lost(pattern, outputs, test):
    """Of the matches in both the source and the reference, the percentage that the output lacks."""
    wanted = [
        Counter(pattern.findall(reference)) & Counter(pattern.findall(source)) for source, reference in test
    ]
    missing = sum(word not in output for words, output in zip(wanted, outputs, strict=True) for word in words)
    return f"{100 * missing / max(1, sum(map(len, wanted))):.1f}% of {sum(map(len, wanted))}"


def row(title, translate, test):
    started = time.process_time()
    outputs = translate([source for source, _ in test])
    seconds = time.process_time() - started
    scores = (f"{headline(name, outputs, [target for _, target in test]):.1f}" for name in ("bleu", "chrf"))
    return title, *scores, lost(DIGITS, outputs, test), lost(NAME, outputs, test), f"{seconds:.0f}"


def by_model(model):
    model.translate(["Warm up."])
    return lambda sources: [each.text for each in model.translate(sources)]


def with_system(model, system):
    return replace(model, forward=replace(model.forward, system=system))


def bare(name, languages, beam):
    import ctranslate2
    import transformers

    tokeniser = transformers.AutoTokenizer.from_pretrained(name)
    with TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(name).convert(folder, quantization="int8", force=True)
        engine = ctranslate2.Translator(folder, intra_threads=1)
    prompt = "translate {} to {}: ".format(*map(name_of, languages))

    def translate(sources):
        tokens = [tokeniser.convert_ids_to_tokens(tokeniser.encode(prompt + text)) for text in sources]
        results = engine.translate_batch(tokens, beam_size=beam, max_batch_size=16)
        ids = [tokeniser.convert_tokens_to_ids(each.hypotheses[0]) for each in results]
        return tokeniser.batch_decode(ids, skip_special_tokens=True)

    return translate


def compare(arguments):
    files = training_files(arguments.data, arguments.set, 1000)
    if not files["pairs"].exists():
        files["pairs"] = files["pairs"].with_name("pairs.tsv")
    test = read_pairs(arguments.data / arguments.set / "test.tsv").items[:: arguments.every][
        : arguments.lines
    ]
    languages = arguments.set.split("-")[1:]
    options = {**files, "source_lang": languages[0], "target_lang": languages[1], "threads": 1}
    if arguments.model:
        model = fewpair.load(arguments.model)
    else:
        large = {
            "pretrained": arguments.pretrained,
            "fine_tune": bool(arguments.minutes),
            "minutes": arguments.minutes,
        }
        model = fewpair.train(**options, **large, output=arguments.output)
    print(*model.record["notes"], model.record.get("tried"), model.record["training"], sep="\n")

    def rows():
        yield row(model.record["chosen"], by_model(model), test)
        counts = next(parts_of(model.forward.system, Subsystem), None)
        if counts is None and arguments.retrain:
            yield row("Counts", by_model(fewpair.train(**options)), test)
        if counts is not None:
            yield row("Counts", by_model(with_system(model, counts.system)), test)
        if arguments.bare:
            yield row("Bare CTranslate2", bare(arguments.pretrained, languages, 5), test)

    print_table(["System", "BLEU", "chrF", "Numbers lost", "Names lost", "CPU seconds"], rows())


def replies(arguments):
    folder = arguments.data / arguments.set
    pairs = read_pairs(
        next(path for name in ("pairs-1000", "pairs") if (path := folder / f"{name}.tsv").exists())
    ).items
    dev, generator = read_pairs(folder / "dev.tsv").items, random.Random(0)
    check = ReplyCheck.learn(pairs, WordAligner.learn(pairs), dev[::2])
    dev = dev[1::2]
    kinds = {
        "The reference": lambda pair: pair.target,
        "With chatter around it": lambda pair: (
            f"Sure! Here it is: {pair.target} Let me know if you need more."
        ),
        "Another source's reference": lambda pair: generator.choice(dev).target,
        "A refusal": lambda pair: generator.choice(REFUSALS),
        "The source itself": lambda pair: pair.source,
    }

    def shares(reply):
        found = [(check.translation_in(reply(pair), pair.source, ""), pair.target) for pair in dev]
        exact = sum(text == " ".join(target.split()) for text, target in found)
        refused = sum(text is None for text, _ in found)
        return [f"{count / len(dev):.1%}" for count in (exact, len(dev) - exact - refused, refused)]

    header = ["Reply", "The reference is taken", "Other text is taken", "Refused"]
    print_table(header, ([title, *shares(reply)] for title, reply in kinds.items()))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("what", choices=["compare", "replies"])
    arguments.add_argument("set", help="such as news-de-en")
    arguments.add_argument("--pretrained", default="google/flan-t5-base")
    arguments.add_argument("--minutes", type=float, help="fine-tune, and train for so long in all")
    arguments.add_argument("--every", type=int, default=1, help="take every n-th test line")
    arguments.add_argument("--lines", type=int, help="and the first so many of those")
    arguments.add_argument("--bare", action="store_true", help="run a T5 model in bare CTranslate2 too")
    arguments.add_argument(
        "--retrain", action="store_true", help="train counts alone, if the model holds none apart"
    )
    arguments.add_argument("--output", help="a folder for the model")
    arguments.add_argument("--model", help="a model that an earlier run saved, in place of training")
    chosen = arguments.parse_args()
    {"compare": compare, "replies": replies}[chosen.what](chosen)
