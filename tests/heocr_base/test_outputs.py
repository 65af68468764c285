import pytest

from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.outputs import OutputFolder, refuse_finished


def test_a_later_run_replaces_and_removes_what_an_earlier_one_wrote(tmp_path):
    for content in ("first", "second"):
        OutputFolder(tmp_path / "a").write(tmp_path / "a/deep/שם  1.txt", content)
    moved = OutputFolder((tmp_path / "a").rename(tmp_path / "b"))
    (path,) = moved.written()
    assert path.read_text() == "second"
    moved.remove(path)
    assert not path.exists()


@pytest.mark.parametrize("once_ours", [False, True])
def test_a_users_file_is_neither_replaced_nor_removed(tmp_path, once_ours):
    path = tmp_path / "a.txt"
    if once_ours:
        OutputFolder(tmp_path).write(path, "ours")
    path.write_text("theirs")
    out = OutputFolder(tmp_path)
    with pytest.raises(InputError, match=r"already holds a\.txt"):
        out.write(path, "new")
    out.remove(path)
    assert (path.read_text(), out.written()) == ("theirs", [])


def test_a_file_without_a_checksum_can_be_vouched_for(tmp_path):
    files.write(path := tmp_path / "a.txt", "old")
    OutputFolder(tmp_path, recognise=lambda found: found == path).write(path, "new")
    assert OutputFolder(tmp_path).written() == [path]


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    OutputFolder(tmp_path).write(path := tmp_path / "a.png", "ours")
    (link := tmp_path / "link.png").symlink_to(path)
    with pytest.raises(InputError, match="is an input"):
        OutputFolder(tmp_path, inputs=[link]).write(path, "new")
    with pytest.raises(InputError, match="also an input"):
        refuse_finished(path, force=True, inputs=[link])


def test_finished_work_is_replaced_only_when_asked(tmp_path):
    files.write(path := tmp_path / "a.txt", "done")
    refuse_finished(path, force=True)
    with pytest.raises(InputError, match="--force"):
        refuse_finished(path, force=False)
