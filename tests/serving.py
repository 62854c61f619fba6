"""A real server on a free loopback port, in a thread of this process."""

from contextlib import contextmanager
from threading import Thread

from fewpair.server.app import create_app
from fewpair.server.http import listen, server_for


def running(models, **options):
    return serving(create_app(models, **options))


@contextmanager
def serving(app, port=0):
    server = server_for(app)
    with listen("127.0.0.1", port) as bound:
        thread = Thread(target=server.run, args=([bound],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{bound.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()
