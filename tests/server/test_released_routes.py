"""Each released route still answers, with the keys that it had."""

import json
from pathlib import Path
from urllib.request import urlopen

import pytest
from surface import paths

SNAPSHOT = Path(__file__).parents[1] / "fixtures" / "released-surface.json"
ROUTES = json.loads(SNAPSHOT.read_text(encoding="utf-8"))["routes"]


@pytest.mark.parametrize("body", [None, b""], ids=["GET", "POST"])
@pytest.mark.parametrize("route", ROUTES)
def test_a_released_route(url, route, body):
    with urlopen(url + route.removeprefix("/"), body) as reply:
        assert reply.status == 200
        if ROUTES[route]:
            assert set(ROUTES[route]) - set(paths(json.load(reply))) == set()
