"""scripts/with-server keeps to its own server and leaves nothing behind."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from server.scripts import SCRIPTS, run_script

WHERE_IS_THE_SERVER = 'echo "$PGHOST" "$(head -n 1 "$PGHOST/data/postmaster.pid")"'


def assert_gone(whereabouts):
    socket_folder, pid = whereabouts.split()
    assert not Path(socket_folder).parent.exists()
    assert not Path("/proc", pid).exists()


def test_takes_its_own_settings_and_none_of_the_callers(tmp_path):
    (tmp_path / ".psqlrc").write_text("SET work_mem = '3MB';")
    callers = {
        "PGHOST": str(tmp_path),
        "PGDATABASE": "mine",
        "PGOPTIONS": "-c work_mem=2MB",
        "PSQLRC": str(tmp_path / ".psqlrc"),
    }
    result = run_script(
        *("with-server", "-c", "work_mem=7MB", "psql", "-At"),
        input="SHOW work_mem; SHOW listen_addresses; SELECT current_database();",
        env=os.environ | callers,
    )
    assert result.stdout.splitlines() == ["7MB", "", "postgres"], result.stderr


def test_passes_on_a_failure_and_cleans_up():
    result = run_script("with-server", "sh", "-c", f"{WHERE_IS_THE_SERVER}; exit 7")
    assert result.returncode == 7
    assert_gone(result.stdout)


def test_says_why_the_server_did_not_start():
    result = run_script("with-server", "-c", "no_such_setting=1", "true")
    assert result.returncode == 1
    assert "no_such_setting" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_cleans_up_after_a_signal(number):
    script = f"{WHERE_IS_THE_SERVER}; exec sleep 60"
    # A shell can't catch a signal that it was started to ignore, as under nohup.
    command = ["env", "--default-signal", SCRIPTS / "with-server", "sh", "-c", script]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        whereabouts = process.stdout.readline()
        process.send_signal(number)
        assert process.wait(timeout=30) == 128 + number
    assert_gone(whereabouts)
