"""scripts/bench runs, on tiny data, and its checks can fail. No time is asserted."""

import gzip
import math
import random

import pytest

from bench.peers.comparison import judge
from bench.report import Figure, MeasurementError, Row
from bench.suites.functions import REFERENCE, uncalled
from server.scripts import run_script
from workbench.peers.agreement import Coefficient, digits_in_common
from workbench.peers.peer import Answer

QUICK = ("--runs", "1", "--peers", "sql")


def test_every_suite_runs_and_agrees_with_plain_sql():
    result = run_script("bench", "--scale", "0.0005", *QUICK)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("digits agree") == 3


def test_a_public_function_that_is_not_timed_is_noticed():
    added = "| `ufl_qa.guess(query)`, `ufl_qa.guesses` | A `ufl_qa.model` | |\n"
    assert uncalled(added + REFERENCE.read_text()) == {"guess", "guesses"}


def test_takes_a_folder_of_csv_files(tmp_path):
    (tmp_path / "schema.sql").write_text(
        'CREATE TABLE a (k int, "X 1" numeric); CREATE TABLE b (k int, y float8);'
    )
    (tmp_path / "a.csv").write_text("k,X 1\n1,0.5\n2,2\n3,7\n4,\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"k,y\n1,1\n1,2\n2,4\n3,5\n4,9\n"))
    source = 'SELECT y, "X 1" FROM a JOIN b USING (k)'
    result = run_script("bench", "--csv", str(tmp_path), "--source", source, "--label", "y", *QUICK)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "digits agree" in result.stdout


def test_the_worst_coefficient_sets_the_digits_in_common():
    ours = [Coefficient(100, 1), Coefficient(0, 1)]
    assert digits_in_common(ours, [100.002, 0]) == 4
    assert digits_in_common(ours, [100, 0.02]) == 1
    assert digits_in_common(ours, [100, math.nan]) == 0


def test_a_different_answer_fails_unless_the_peers_rounding_explains_it():
    ours = [Coefficient(100, 1)]
    assert "ill-conditioned" in judge(Answer(1, [100.5], condition=1e11), ours)
    with pytest.raises(MeasurementError):
        judge(Answer(1, [100.5], condition=1e4), ours)


def test_a_peer_that_was_cut_off_gives_only_bounds():
    cut_off = Figure(10, cut_off=True)
    assert Row("", "", Figure(1), cut_off, 0.5).cells()[3:7] == ("> 10 s", "< 0.1", "0.5", "met")
    assert Row("", "", Figure(8), cut_off, 0.5).cells()[6] == "unknown"
    assert Row("", "", Figure(8), Figure(10), 0.5).cells()[6] == "MISSED"


def test_runs_the_papers_protocol_and_draws_its_figures(tmp_path):
    draw = random.Random(1)
    rows = ({int(40 * draw.random() ** 2) for _ in range(3)} for _ in range(600))
    (tmp_path / "schema.sql").write_text("CREATE TABLE visits (items int[]);")
    (tmp_path / "visits.csv").write_text("items\n" + "".join(f'"{row}"\n' for row in rows))
    folders = ("--web", str(tmp_path), "--figures", str(tmp_path))
    result = run_script("bench", *folders, "--splits", "1", "--scale", "0.04", "--runs", "1")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("Web, generalization") == 4
    assert len(list(tmp_path.glob("*.svg"))) == 6
