"""A real server on a free loopback port, in a thread of this process."""

from contextlib import contextmanager
from threading import Thread

from fewpair.server.app import create_app, listen, server_for


@contextmanager
def running(folders, **options):
    server = server_for(create_app(folders, **options))
    with listen("127.0.0.1", 0) as bound:
        thread = Thread(target=server.run, args=([bound],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{bound.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()
