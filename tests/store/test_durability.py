"""Whatever stops a save, the folder holds the old model or the new one."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fewpair import store
from fewpair.common.errors import FewpairError, ModelError
from fewpair.common.files import replacing, write_atomically
from fewpair.store import folder as store_folder
from fewpair.text.tokens.vocabulary import Vocabulary

OLD, NEW = (Vocabulary([f"{word}{n}" for n in range(2000)]) for word in ("old", "new"))

# Saves into the folders 0, 1, 2, ..., each in a child that signals itself just before that file operation.
INTERRUPTED_SAVES = """
import itertools, os, sys
from fewpair import store

old, new = store.load("old"), store.load("new")
for moment in itertools.count():
    store.save(old, str(moment))
    if not os.fork():
        steps = itertools.count()

        def interrupt(event, _):
            if event in ("open", "os.rename", "os.remove") and next(steps) == moment:
                os.kill(os.getpid(), int(sys.argv[1]))

        sys.addaudithook(interrupt)
        try:
            store.save(new, str(moment))
        except BaseException:
            os._exit(1)
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


def files_of(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".lock")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("signal", [9, 15, 2], ids=["SIGKILL", "SIGTERM", "Ctrl-C"])
def test_a_signal_at_any_step_of_a_save_leaves_a_whole_model(signal, tmp_path):
    store.save(OLD, tmp_path / "old")
    store.save(NEW, tmp_path / "new")
    script = "import signal; signal.signal(2, signal.default_int_handler)" + INTERRUPTED_SAVES
    subprocess.run([sys.executable, "-c", script, str(signal)], cwd=tmp_path, check=True)
    folders = sorted(tmp_path.glob("[0-9]*"), key=lambda path: int(path.name))
    found = [store.load(folder).tokens for folder in folders]
    switch = found.index(NEW.tokens)
    assert 3 < switch < len(found) - 1
    assert found == [OLD.tokens] * switch + [NEW.tokens] * (len(found) - switch)
    for folder in folders:  # The dead run holds no lock, and the next clears away what it left.
        store.save(NEW, folder)
        assert files_of(folder) == files_of(tmp_path / "new")


@pytest.mark.parametrize("failing", [".safetensors", "manifest.json"])
def test_a_full_disk_leaves_the_old_model_and_no_debris(failing, tmp_path, monkeypatch):
    store.save(OLD, tmp_path)
    before = files_of(tmp_path)

    def write_until_full(path, content):
        with replacing(path) as stream:
            stream.write(content[:10])
            if path.name.endswith(failing):
                raise OSError(errno.ENOSPC, "No space left on device")
            stream.write(content[10:])

    monkeypatch.setattr(store_folder, "write_atomically", write_until_full)
    with pytest.raises(FewpairError, match="No space left"):
        store.save(NEW, tmp_path)
    assert (store.load(tmp_path).tokens, files_of(tmp_path)) == (OLD.tokens, before)


def test_a_second_run_cannot_write_a_claimed_folder(tmp_path):
    script = "import sys; from fewpair import store; store.claim(sys.argv[1]).__enter__()"
    with store.claim(tmp_path):
        store.save(OLD, tmp_path)
        other = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
        assert "Another run is writing" in other.stderr
        with ThreadPoolExecutor() as pool, pytest.raises(ModelError, match="Another run is writing"):
            pool.submit(store.save, NEW, tmp_path).result()
        assert store.load(tmp_path).tokens == OLD.tokens
    store.save(NEW, tmp_path)


def test_a_model_loads_while_a_run_replaces_it(tmp_path, monkeypatch):
    store.save(OLD, tmp_path)
    read_data = store_folder._read_data

    def replace_then_read(*arguments):
        monkeypatch.undo()
        store.save(NEW, tmp_path)
        return read_data(*arguments)

    monkeypatch.setattr(store_folder, "_read_data", replace_then_read)
    assert store.load(tmp_path).tokens == NEW.tokens


def test_a_folder_of_other_files_is_never_written(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(ModelError, match=r"holds thesis\.txt"):
        store.save(NEW, tmp_path)
    assert files_of(tmp_path) == ["thesis.txt"]


def test_a_run_that_saves_nothing_leaves_no_folder(tmp_path):
    with store.claim(tmp_path / "model"):
        pass
    assert not (tmp_path / "model").exists()


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", b"new")
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("new", 0o600)
