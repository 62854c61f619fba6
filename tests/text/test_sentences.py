import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewpair.text.segmenting.sentences import split_long, split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "",
        "Ein Mann läuft. |Eine Frau singt.",
        "  Who?  |Me! |Yes… |Fine.  ",
        'He said "Stop." |Then he left.',
        "„Komm her!“ |Sie kam.",
        "« Viens ici ! » |Elle vient.",
        "Hola. |¿Qué tal? |¡Bien!",
        "<b>Saved.</b> |<i>Close it.</i>",
        "It was 1999. |We left.",
        "Cannot open %s. |Try again.",
        "他来了。|我走了！|好吗？",
        "「行こう。」と彼は言った。|雨だ。",
        "वह आया। |मैं गया।",
        "वह आया।|मैं गया॥१॥ |ठीक।",
        "ሰላም ነው።|ደህና ነኝ።",
        "ខ្ញុំទៅ។|គាត់មក។",
        "သူလာသည်။|ငါသွားသည်။",
        "وہ آیا۔|میں گیا۔",
        "ཁོ་ཡོང་། །|ང་འགྲོ།",
        "Τι κάνεις; |Καλά.",
        "هل أنت هنا؟ |نعم.",
        "it was good . |we left .",
        "Dr. Smith met Mrs. Jones and Prof. Lee.",
        "J. R. R. Tolkien saw the U.S. Navy.",
        "Am 3. Mai kam z. B. Hans bzw. Grete.",
        "It costs 3.50 at example.org/A.B now.",
        '"Why?" he asked.',
        "See no. 5 and fig. 6.",
        "Abschn.\u00a0Vier",
    ],
)
def test_sentences_end_at_the_bars(marked):
    assert split_sentences(marked.replace("|", "")) == marked.split("|")


@pytest.mark.parametrize(
    ("marked", "max_words"),
    [
        ("a b c d", 4),
        ("a b c |d e", 4),
        ("a b, |c d e f", 4),
        ("a b; |c, d e f", 4),
        ("他来了，|我们走了。", 5),
    ],
)
def test_long_text_is_cut_at_the_bars(marked, max_words):
    assert split_long(marked.replace("|", ""), max_words) == marked.split("|")


@settings(derandomize=True, database=None, deadline=None)
@given(st.text('aB3 .!,。字"»\n\u0301\u00a0\x1c<', max_size=40) | st.text(), st.integers(1, 6))
def test_pieces_join_back_to_the_text(text, max_words):
    for pieces in split_sentences(text), split_long(text, max_words):
        assert "".join(pieces) == text
        assert all(pieces) or pieces == [""]


def test_no_piece_is_too_long_or_a_stray_word():
    lengths = [len(piece.split()) for piece in split_long("word " * 2001, 50)]
    assert 48 <= min(lengths) <= max(lengths) <= 50


def test_a_run_without_spaces_is_cut_too():
    assert max(map(len, split_long("(" * 3000, 10))) == 300
