from burst_files import csv_rows
from matplotlib.image import imread


def test_the_demo_puts_its_frbs_above_the_pulsar_and_the_rfi(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = cli("demo")
    folder = tmp_path / "frbtriage-demo"
    assert run.status == 0 and "5 FRBs and 0 others" in run.out and "report.html" in run.out.splitlines()[-1]
    rows = sorted(csv_rows((folder / "results.csv").read_text()), key=lambda row: -float(row["priority"]))
    assert len(rows) == len((folder / "night.cand").read_text().splitlines()) > 50
    assert sorted(round(float(row["time_s"]), 1) for row in rows[:5]) == [3.2, 7.7, 11.1, 17.4, 20.3]
    assert all("new repeater" in row["reason"] for row in rows[:2])
    assert abs(float(next(row["period_s"] for row in rows if row["period_s"])) - 1.187) < 0.002
    assert imread(folder / "gallery.png").std() > 0.1 and rows[0]["name"] in (folder / "report.html").read_text()
