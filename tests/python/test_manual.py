"""Runs the manual's examples. Those that need PyTorch or Ray run with their own suites."""

import re
import shlex

import pytest
from harness import ROOT, burnish
from manual import examples, write_files
from package import environment, run_script

# Those that need another machine or an accelerator.
ELSEWHERE = re.compile(r"--rpc|--worker|--device|cuda|opencl|vta")


@pytest.mark.parametrize("page", ["tutorial.md", "python.md", "from-tvm.md"])
def test_the_python_of_a_page(page):
    write_files()
    blocks = [block for block in examples(page, "python") if "import torch" not in block]
    assert blocks
    printed = run_script("\n".join(blocks), env=environment(BURNISH_CACHE_DIR="cache"))
    assert " ms (from " in printed  # Each page times what it has compiled.


@pytest.mark.parametrize("page", ["tutorial.md", "commands.md", "troubleshooting.md"])
def test_the_commands_of_a_page(page):
    write_files()
    lines = "".join(examples(page, "sh")).splitlines()
    commands = [x for x in lines if x.startswith("burnish ") and not ELSEWHERE.search(x)]
    assert commands
    for command in commands:
        burnish(*shlex.split(command, comments=True)[1:])


def test_every_link_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
        return {"", *(re.sub(r"[^\w\- ]", "", x.lower()).replace(" ", "-") for x in titles)}

    broken = []
    for page in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
            place = page.parent / file if file else page
            if not place.exists() or (anchor and anchor not in anchors(place)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
