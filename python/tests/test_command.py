"""The `spondeo` command of the wheel."""

import subprocess
import sys
from pathlib import Path

import spondeo

ROOT = Path(__file__).parents[2]


def command(*arguments: str, typed: str = "") -> subprocess.CompletedProcess[str]:
    line = [sys.executable, "-m", "spondeo", *arguments]
    return subprocess.run(line, cwd=ROOT, input=typed, capture_output=True, text=True, check=False)


def test_it_has_the_version_of_the_package() -> None:
    assert command("--version").stdout == f"spondeo {spondeo.__version__}\n"


def test_its_exit_status_tells_a_finding_from_a_failure() -> None:
    fine = command("run", "rules/transcripts/figure_6.conv")
    assert (fine.returncode, fine.stdout.splitlines()[-1][:26]) == (0, "4 utterances, 0 violations")
    assert command("run", "-", typed="a -> b: accept add(a, b, x)\n").returncode == 1
    assert command("run", "missing.conv").returncode == 2


def test_it_has_the_repl_and_the_service() -> None:
    assert "turn: b" in command(typed="a -> b: propose add(a, b, x)\n").stdout
    assert "--store" in command("serve", "--help").stdout
