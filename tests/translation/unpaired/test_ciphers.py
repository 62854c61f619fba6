import random
import string
from itertools import permutations

import numpy as np
import pytest
from toy import write_lines

import fewpair
from fewpair.phrase_based.decipher.evidence import Guesses
from fewpair.phrase_based.decipher.words import balanced_probabilities


def enciphered(lines, key):
    return [" ".join(key.get(word, word) for word in line.split()) for line in lines]


def word_key(words, share):
    chosen = random.Random(1).sample(words, round(share * len(words)))
    return dict(zip(chosen, chosen[1:] + chosen[:1], strict=True))


@pytest.mark.parametrize("share", [0.3, 1])
def test_a_word_cipher_is_recognised_and_read_both_ways(chain, share):
    language = chain(0)
    key, test = word_key([*language.words, "."], share), language.lines(50, 3)
    model = fewpair.train(
        source_text=enciphered(language.lines(1500, 1), key), target_text=language.lines(1500, 2)
    )
    assert model.describe()["chosen"] == "a cipher of words"
    assert [each.text for each in model.translate(enciphered(test, key))] == test
    assert [each.text for each in model.translate(test, reverse=True)] == enciphered(test, key)


def test_a_short_cryptogram_is_read_and_its_key_exported(chain, cli, tmp_path):
    language, letters = chain(0), string.ascii_lowercase
    key = dict(zip(letters, random.Random(0).sample(letters.upper(), 26), strict=True))
    secret = language.lines(10, 1)
    cipher = write_lines(tmp_path / "cipher.txt", [line.translate(str.maketrans(key)) for line in secret])
    plain = write_lines(tmp_path / "plain.txt", language.lines(300, 2))
    trained = cli("train", "--source-text", cipher, "--target-text", plain, "-o", tmp_path / "model")
    assert "a cipher of letters" in trained.err
    assert cli("translate", tmp_path / "model", cipher).out.splitlines() == secret
    exported = cli("export", tmp_path / "model", "--dictionary", "-").out.splitlines()
    assert {f"{key[letter]}\t{letter}\t1.000" for letter in "ptkmbdaiu"} <= set(exported)


def test_balanced_probabilities_are_near_those_of_all_one_to_one_keys():
    odds = np.array([[9, 3, 0.1], [8, 0.2, 0.1], [0.5, 0.3, 2]])
    exact = np.zeros((3, 3))
    total = 0
    for key in set(permutations([0, 1, 2, None, None, None], 3)):
        word_pairs = [(row, column) for row, column in enumerate(key) if column is not None]
        weight = np.prod([odds[word_pair] for word_pair in word_pairs])
        total += weight
        for word_pair in word_pairs:
            exact[word_pair] += weight
    rows, columns = np.indices(odds.shape).reshape(2, -1)
    found = balanced_probabilities(Guesses(rows, columns, None), odds.ravel())
    assert found == pytest.approx(exact.ravel() / total, abs=0.06)
