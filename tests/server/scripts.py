"""Runs the project's scripts as a user would."""

import subprocess
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).parents[2] / "scripts"


def run_script(name: str, *arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
    command = [str(SCRIPTS / name), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
