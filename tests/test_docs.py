"""Every `bash` and `python` block of the README and the docs runs, page by page, and every link leads somewhere."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import frbtriage

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BURSTS = ("FRB20190131D", "FRB20190219A", "FRB20191206A", "FRB20200707A", "FRB20200805A", "FRB20220311D")


def examples(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def users_folder(shared_data, tmp_path, monkeypatch):
    (tmp_path / "bursts").mkdir()
    for name in BURSTS:
        shutil.copyfile(shared_data / "chime_waterfalls" / f"{name}.npz", tmp_path / "bursts" / f"{name}.npz")
    shutil.copyfile(shared_data / "telescopes" / "askap_frb20180417a.fil", tmp_path / "burst.fil")
    shutil.copyfile(shared_data / "catalogs" / "chimefrbcat1.csv", tmp_path / "catalog.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRBTRIAGE_DATA", str(shared_data / "catalogs"))
    monkeypatch.setenv("FRBTRIAGE_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, users_folder, cli):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] == ["frbtriage"]:
                run = cli(*words[1:])
                assert run.status == 0, f"{line}\n{run.err}"
            elif words:
                subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_page_of_columns_is_that_of_the_registries():
    tool = runpy.run_path(str(ROOT / "tools" / "describe_columns.py"))
    assert tool["PAGE"].read_text() == tool["page"](), "run tools/describe_columns.py"


def test_every_place_gives_the_same_version():
    for name in ("pyproject.toml", "CITATION.cff", "CHANGELOG.md"):
        assert (
            re.search(r'^(?:version ?[=:]|##) "?([\d.]+)', (ROOT / name).read_text(), re.M)[1] == frbtriage.__version__
        )
