"""The programs in `examples`, run as their readers would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from serving import Service

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(name, *arguments, **environment):
    command = [sys.executable, "-W", "error", EXAMPLES / name, *arguments]
    ran = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300, check=False
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout.splitlines()


def test_two_agents_bargain_in_thirty_lines():
    assert len((EXAMPLES / "bargain.py").read_text().splitlines()) <= 30
    *said, owed = run("bargain.py")
    assert [line.split()[0] for line in said] == ["seller", "buyer"] * 4
    assert "accept" in said[-1] and owed == "buyer owes seller pay(76)"


def test_a_search_over_forks_beats_a_greedy_agent():
    search, greedy = (int(line.split()[-1]) for line in run("search.py"))
    assert search > 1.1 * greedy > 0


@pytest.mark.parametrize("agents", [[], ["shipper", "owner", "ace", "bolt", "crane"]], ids=["open", "tokens"])
def test_the_freight_agents_move_a_load(tmp_path, agents):
    with Service(tmp_path, "--rules", EXAMPLES.parents[1] / "examples/freight/freight.dl") as service:
        tokens = {f"TOKEN_{agent.upper()}": service.run("token", "issue", agent) for agent in agents}
        lines = run("freight.py", service.url, **tokens)
    assert lines[0] == "refused: needs_approval"
    assert {"done: ace owed shipper haul", "done: shipper owed ace pay"} <= set(lines)


@pytest.mark.parametrize("page", ["python-client.md", "python-learning.md"])
def test_the_manuals_examples_run(tmp_path, page):
    blocks = re.findall(r"```python\n(.*?)```", (EXAMPLES.parents[1] / "docs" / page).read_text(), re.DOTALL)
    with Service(tmp_path) as service:
        code = "\n".join(blocks).replace("http://127.0.0.1:7474", service.url)
        ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300, check=False)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "alice -> bob" in ran.stdout
