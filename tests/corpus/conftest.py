import logging

import pytest


@pytest.fixture
def pairs():
    return [
        ("Die Tür öffnet sich später.", "The door opens later."),
        ("Wir hören Musik, er nicht.", "We hear music, he does not."),
        ("Größe zählt hier wenig.", "Size counts for little here."),
        ("Fünf Äpfel sind übrig.", "Five apples are left."),
        ("Es regnet.", "It is raining."),
    ]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def messages(caplog):
    caplog.set_level(logging.INFO, "fewpair")
    return caplog
