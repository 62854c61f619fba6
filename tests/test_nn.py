"""`fewpair.nn`, as its tutorial and reference show it."""

import re
from itertools import combinations_with_replacement, product
from pathlib import Path

import pytest
import torch

from fewpair import InputError, nn

DOCS = Path(__file__).parents[1] / "docs"
A, B = nn.FIRST_ID, nn.FIRST_ID + 1


def test_the_tutorial_runs_and_its_networks_learn():
    page = (DOCS / "tutorials" / "parts.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    assert code.count("\nassert ") >= 4
    with torch.random.fork_rng():
        exec(compile(code, "parts.md", "exec"), {})


def test_each_class_and_function_is_in_the_reference():
    page = (DOCS / "reference" / "nn.md").read_text(encoding="utf-8")
    assert [name for name in nn.__all__ if not name.isupper() and name not in page] == []


def test_the_marginal_equals_enumeration_whatever_the_padding_holds():
    write, shift = torch.randn(2, 1, 4, 5, dtype=torch.float64)
    totals = [
        sum(
            write[0, j, i] + shift[0, j, k:i].sum()
            for j, (k, i) in enumerate(zip((0, *path), path, strict=False))
        )
        for path in combinations_with_replacement(range(4), 3)
        if path[-1] == 3
    ]
    found = nn.log_marginal(write, shift, torch.tensor([4]), torch.tensor([3]))
    torch.testing.assert_close(found[0], torch.stack(totals).logsumexp(0))


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.GenerativeLstm(6, 3, 8),
        lambda: nn.DiscriminativeLstm(6, 3, 8),
        lambda: nn.LstmLanguageModel(6, 8),
    ],
)
def test_padding_changes_no_score(make):
    network, texts = make().eval(), [[A], [B, A, A, B]]
    alone = torch.cat([network(nn.padded([each])) for each in texts])
    torch.testing.assert_close(network(nn.padded(texts)), alone)


def test_a_search_has_no_dropout_and_its_scores_are_the_models():
    direct, channel = (nn.Ssnt(6, 8, bidirectional=each, dropout=0.5) for each in (True, False))
    language, source = nn.LstmLanguageModel(6, 8, dropout=0.5), nn.padded([[A, B]])
    (found,) = nn.noisy_channel_search(direct, channel, language, source, nn.Mix(1, 1, 1, 0), longest=2)
    assert direct.training
    assert {tuple(each.tokens) for each in found} <= {
        ids for n in range(3) for ids in product([A, B], repeat=n)
    }
    output = nn.padded([found[0].tokens])
    scores = direct.eval()(source, output), channel.eval()(output, source), language.eval()(output)
    assert found[0].scores[:3] == pytest.approx([each.item() for each in scores], abs=1e-4)


def test_mistakes_are_named():
    network, text = nn.Ssnt(6, 8), nn.padded([[A]])
    for wrong in [A, nn.END], [[A, B]], [[nn.PAD, A, nn.END]], [[A, nn.END, B]]:
        with pytest.raises(InputError, match="ends with END"):
            network(torch.tensor(wrong), text)
    with pytest.raises(InputError, match="reserved"):
        nn.padded([[0, 1]])
    with pytest.raises(InputError, match="bidirectional=False"):
        nn.noisy_channel_search(network, network, nn.LstmLanguageModel(6, 8), text, nn.Mix(1, 1, 1, 0))
