import pickle

import pytest
from topics import WORDS, examples, texts, write

import fewpair


def test_files_and_memory_train_the_same_model(held_out, tmp_path):
    rows, pool = examples(5), texts(30)
    in_memory = fewpair.train_classifier(rows, unlabelled=pool, method="linear")
    files = write(tmp_path / "few.tsv", rows), write(tmp_path / "pool.txt", pool)
    fewpair.train_classifier(files[0], unlabelled=[str(files[1])], output=tmp_path / "m", method="linear")
    assert fewpair.load(tmp_path / "m").classify(held_out[0]) == in_memory.classify(held_out[0])


def test_a_file_is_classified_into_memory(classifier):
    result = fewpair.classify_file(classifier, [" ".join(WORDS["music"][:4]), ""])
    assert (result.content, result.texts, result.blank) == (b"music\n\n", 2, 1)
    with pytest.raises(fewpair.InputError, match="trained classifier"):
        fewpair.classify_file(fewpair.Classifier(), ["text"])


def test_suggestions_are_a_list(classifier):
    chosen = fewpair.suggest(classifier, texts(10, seed=4), n=4)
    assert len(chosen) == len(set(chosen) & set(texts(10, seed=4))) == 4


def test_a_classifier_can_be_pickled_after_use(classifier, held_out):
    results = classifier.classify(held_out[0], explain=True)
    assert pickle.loads(pickle.dumps(classifier)).classify(held_out[0], explain=True) == results
