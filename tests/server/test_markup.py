import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewpair.server.markup import Markup

PIECES = [
    "<",
    ">",
    "</",
    "<!",
    "<![",
    "]]>",
    "<!--",
    "-->",
    "<?",
    "&",
    "&#",
    ";",
    '"',
    "=",
    "/",
    " ",
    "a",
    "0",
]
PIECES += ["b", "CDATA[", "if", "script", "textarea", "<0>", "<b>", "</b>", "<script>", "9" * 5000]


def shouted(document):
    markup = Markup(document, keeps_tags=True)
    return markup.filled(text.replace("word", "WORD") for text in markup.texts)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("<![odd]>word", "<![odd]>WORD"),
        ("<![ >word<![if IE]>", "<![ >WORD<![if IE]>"),
        ("<![CDATA[word > a]]>word", "<![CDATA[word > a]]>WORD"),
        ("word <y is word", "WORD &lt;y is WORD"),
        ("word <![ word", "WORD &lt;![ WORD"),
        ("word R&D", "WORD R&amp;D"),
        ("word<script>a < word", "WORD<script>a < word"),
        (f"word &#{'9' * 5000};", "WORD \ufffd"),
    ],
    ids=lambda value: value[:20],
)
def test_odd_html_keeps_its_text(document, expected):
    assert shouted(document) == expected


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_html_fails_or_loses_its_last_word(pieces):
    assert shouted("".join(pieces) + " word").lower().endswith("word")
