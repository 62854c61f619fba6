import random
import re

import numpy as np
from topics import WORDS, columns, examples, texts, write
from toy import sentence, write_lines

import fewpair
from fewpair.classification.tools.suggest import to_label
from fewpair.scoring.coverage import cover, ngram_matrix
from fewpair.translation.suggest import to_translate


def test_lazy_search_equals_plain_greedy_search():
    generator = np.random.default_rng(0)
    matrix = ngram_matrix([list(generator.choice(list("abcdef"), 5)) for _ in range(30)], 2)
    worth, costs = generator.random(matrix.shape[1]), 1 + generator.random(30)
    picked = []
    while len(picked) < 30:
        gains = matrix @ (worth * 0.5 ** matrix[picked].sum(0)) / costs
        gains[picked] = -1
        picked.append(int(gains.argmax()))
    assert list(cover(matrix, worth, costs, 0.5)) == picked


def test_suggested_lines_cover_more_new_words_than_random_ones(toy, toy_model):
    generator = random.Random(1)
    pool, test = ([sentence(generator).source for _ in range(size)] for size in (600, 1000))

    def words(lines):
        return re.findall(r"[a-z]+", " ".join(lines))

    def unknown_after(lines):
        known = set(words([*lines, *(source for source, _ in toy.pairs)]))
        return sum(word not in known for word in words(test))

    assert unknown_after(to_translate(toy_model, pool, 40)) < unknown_after(pool[:40])


def test_a_classifier_asks_about_what_it_has_not_seen():
    model = fewpair.Classifier().fit(*columns(examples(40))).model_
    strange = texts(30, topics=["gardening"])
    chosen = to_label(model, texts(100) + strange, 10)
    assert sum(text in strange for text in chosen) >= 6
    assert len({word for text in chosen for word in text.split()} & set(WORDS["gardening"])) >= 15


def test_the_command_gives_no_line_twice_and_none_that_is_known(cli, toy, toy_folder, tmp_path):
    new = [source for source, _ in toy.test[:5]]
    pool = write_lines(tmp_path / "pool.txt", [toy.pairs[0].source, *new, "", *new])
    status, out, err = cli("suggest", toy_folder, pool, "-n", 9)
    assert (status, sorted(out.splitlines())) == (0, sorted(new))
    assert "only 5 different lines" in err
    assert cli("suggest", toy_folder, pool, "-n", 2).out.splitlines() == out.splitlines()[:2]
    assert "would replace the input" in cli("suggest", toy_folder, pool, "-o", pool).err


def test_the_command_takes_a_classifier(cli, tmp_path):
    fewpair.Classifier().fit(*columns(examples(5))).save(tmp_path / "model")
    status, out, _ = cli("suggest", tmp_path / "model", write(tmp_path / "pool.txt", texts(20)), "-n", 7)
    assert (status, len(set(out.splitlines()) & set(texts(20)))) == (0, 7)
