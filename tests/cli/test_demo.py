from burst_files import csv_rows
from matplotlib.image import imread

from frbtriage.morphology.types import TYPES


def test_the_demo_classifies_every_type_and_ends_with_the_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = cli("demo")
    folder = tmp_path / "frbtriage-demo"
    lines = [line.split() for line in run.out.splitlines() if line.startswith("sim")]
    assert run.status == 0
    assert sorted(line[1] for line in lines) == sorted(3 * TYPES)
    assert sum(line[1] == line[2] for line in lines) >= 17
    assert "report.html" in run.out.splitlines()[-1]
    assert len(csv_rows((folder / "results.csv").read_text())) == 21
    assert imread(folder / "gallery.png").std() > 0.1
    assert (folder / "report.html").read_text().count('class="row"') == 21
