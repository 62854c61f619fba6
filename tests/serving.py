"""A real server on a free loopback port, in a thread of this process."""

from contextlib import contextmanager
from threading import Thread

from fewpair.server.app import create_app, listen, server_for
from fewpair.server.fields import Gate
from fewpair.server.shelf import Shelf


@contextmanager
def running(folders, api_key=None, most_characters=100_000):
    server = server_for(create_app(Shelf.load(folders), Gate(api_key, most_characters)))
    with listen("127.0.0.1", 0) as bound:
        thread = Thread(target=server.run, args=([bound],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{bound.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()
