import pytest

from kinact.utils.cache import cache_by_file_status


def test_cache_parses_again_only_for_new_content_or_arguments(tmp_path):
    path = tmp_path / "file.txt"
    parse = cache_by_file_status(lambda path, separator: path.read_text().split(separator))
    path.write_text("a,b")
    assert parse(path, ",") is parse(path, ",")
    assert parse(path, ";") == ["a,b"]
    path.write_text("a,b,c")
    assert parse(path, ",") == ["a", "b", "c"]
    path.unlink()
    with pytest.raises(FileNotFoundError):
        parse(path, ",")
