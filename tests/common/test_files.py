from fewpair.common.files import replacing, write_atomically


def test_a_write_removes_the_partial_files_of_killed_runs_and_no_others(tmp_path):
    (tmp_path / ".partial-0123456789ab").write_text("left by a killed run")
    (tmp_path / ".partial-notes").write_text("a user's file")
    with replacing(tmp_path / "slow") as stream:
        write_atomically(tmp_path / "quick", b"a")
        stream.write(b"b")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        ".partial-notes": "a user's file",
        "quick": "a",
        "slow": "b",
    }
