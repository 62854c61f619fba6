"""Word tables: each loss against a sum written out by hand, and each critic from a random start."""

import math
from collections import Counter
from itertools import pairwise, permutations, product

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import fewpair
from fewpair.neural.training.likelihood import PairBatch
from fewpair.neural.training.unpaired import tables
from fewpair.neural.training.unpaired.batch import DomainBatch
from fewpair.text.tokens.vocabulary import RaggedIds
from fewpair.translation.methods import counts

LINES = [[[2, 3, 1], [3, 2], [2]], [[3, 4], [2, 4, 4, 1]]]
TABLE = {"warm_share": 0, "mapping": "table"}


@pytest.fixture
def losses():
    mappings = tables.WordTables([4, 5])
    for logits in mappings.logits:
        logits.data = torch.randn(logits.shape, generator=torch.Generator().manual_seed(0))
    return tables.TableLosses(mappings, list(map(RaggedIds.of, LINES)), torch.device("cpu"))


def shares(items):
    counted = Counter(items)
    return {item: count / counted.total() for item, count in counted.items()}


@pytest.mark.parametrize(
    ("statistic", "pairs_of"),
    [
        (tables.bigrams, lambda line: pairwise([0, *line, 0])),
        (tables.cooccurrence, lambda line: permutations(line, 2)),
    ],
)
def test_a_fixed_penalty_is_the_cross_entropy_of_the_mapped_statistic(losses, statistic, pairs_of):
    joint = [shares(pair for line in text for pair in pairs_of(line)) for text in LINES]
    expected = 0.0
    for source, target in (0, 1), (1, 0):
        table = losses.tables((source, target)).tolist()
        for (c, d), wanted in joint[target].items():
            mapped = sum(share * table[a][c] * table[b][d] for (a, b), share in joint[source].items())
            expected -= wanted * math.log(mapped)
    assert losses.fixed_penalty(statistic)(DomainBatch(0, [None, None])).item() == pytest.approx(expected)


def test_reconstruction_is_the_cost_of_the_way_back(losses):
    expected = 0.0
    for source, target in (0, 1), (1, 0):
        there, back = losses.tables((source, target)).tolist(), losses.tables((target, source)).tolist()
        for word, share in shares(word for line in LINES[source] for word in line).items():
            expected -= share * math.log(
                sum(p * back[between][word] for between, p in enumerate(there[word]))
            )
    assert losses.reconstruction(DomainBatch(0, [None, None])).item() == pytest.approx(expected)


def test_a_pair_of_single_words_costs_what_the_table_says(losses):
    batch = DomainBatch(0, pairs={(0, 1): PairBatch(torch.tensor([[2, 0]]), torch.tensor([[4, 0]]))})
    expected = 0.95 * losses.tables((0, 1))[2, 4].item() + 0.05 * 3 / 6
    assert losses.supervision(batch).item() == pytest.approx(-math.log(expected))


def test_draws_follow_the_table_and_a_grown_table_keeps_what_was_learned(losses):
    table, rows = losses.tables((0, 1)).detach(), torch.arange(4).repeat(20_000, 1)
    drawn = tables._draw(table, rows)
    for row, column in product(range(4), range(5)):
        assert (drawn[:, row] == column).float().mean() == pytest.approx(table[row, column].item(), abs=0.015)
    grown = tables.WordTables([6, 7])
    grown.start_from(losses.tables)
    torch.testing.assert_close(grown((0, 1))[1:4, 2:5], 0.9 * table[1:, 2:] + 0.1 / 6, atol=0.02, rtol=0)


@pytest.mark.parametrize(("critic", "steps"), [("bigrams", 80), ("windows", 250)])
def test_the_penalty_solves_a_whole_cipher_from_a_random_start(whole_cipher, tmp_path, critic, steps):
    whole_cipher.train("fmae", steps, matching=TABLE | {"table_critics": [critic]}, output=tmp_path)
    assert whole_cipher.share_solved(fewpair.load(tmp_path)) == 1


def test_without_the_penalty_it_stays_unsolved(whole_cipher):
    assert whole_cipher.share_solved(whole_cipher.train("fmae", 80, matching=TABLE | {"penalty": 0})) < 0.5


def test_a_random_start_uses_no_counts_and_keeps_the_better_mapping(whole_cipher, monkeypatch):
    monkeypatch.delattr(counts, "learn")
    model = whole_cipher.train("fmae", 40, matching={"mapping": "both"})
    assert set(model.describe()["tried"]) == {"6-word", "warm start", "fmae"}
    assert whole_cipher.share_solved(model) == 1
    (found,) = model.translate(["Bu zzz da"])
    assert (found.text.split()[1], found.text.split()[2]) == ("zzz", "to")


def test_pairs_teach_a_table_and_the_identity_term_keeps_words(whole_cipher):
    plain = whole_cipher.lines(60, 4)
    pairs = list(zip(whole_cipher.applied(plain), plain, strict=True))
    assert (
        whole_cipher.share_solved(
            whole_cipher.train("fmae", 40, pairs=pairs, matching=TABLE | {"penalty": 0})
        )
        == 1
    )
    swap = type(whole_cipher)({"ka": "to", "to": "ka"})
    free, held = (swap.train("fmae", 80, matching=TABLE | {"identity": each}) for each in (0, 50))
    assert (swap.share_solved(free), swap.share_solved(held)) == (1, 0)


def test_a_table_with_a_clipped_attention_critic_resumes_exactly(whole_cipher, tmp_path):
    options = {
        "matching": TABLE | {"table_critics": ["attention"], "table_loss": "wasserstein"},
        "device": "cpu",
    }
    whole_cipher.train("fmae", 6, output=tmp_path / "whole", **options)
    whole_cipher.train("fmae", 3, output=tmp_path / "halves", **options)
    whole_cipher.train("fmae", 6, output=tmp_path / "halves", resume=True, **options)
    whole, halves = (
        load_file(tmp_path / each / "checkpoint-6-word.safetensors") for each in ("whole", "halves")
    )
    np.testing.assert_equal(whole, halves)
    assert np.abs(whole["latest/1.0.embedding"]).max() == pytest.approx(1.5 / tables.CRITIC_WIDTH)
