from tests.support import run


def test_init_counts_what_it_cannot_read_and_keeps_a_link(tmp_path):
    release = tmp_path / "release-1"
    release.mkdir()
    (release / "one.md").write_text("# One\n\nA post.")
    (release / "two.rst").write_text("Two\n===\n\nAnother post.")
    (tmp_path / "current").symlink_to(release)
    result = run("init", tmp_path / "site", "--posts", tmp_path / "current")
    assert "Found 1 published post in" in result.output
    assert "1 .rst" in result.output
    assert "cloneapp sync" in result.output
    assert str(tmp_path / "current") in (tmp_path / "site/content/site.toml").read_text()
