"""The manual's samples run, its commands parse, and its links lead somewhere.

A page's blocks that are fenced as `python` run as one script. One fenced as `py` need only parse.
"""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest
import typer
from kit import ROOT

from hebbsim.cli import app

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("replays/*.md")]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def python_of(page):
    """The page's Python samples as one script, with each line at its number in the page."""
    text, script = page.read_text("utf-8"), ""
    for block in FENCED.finditer(text):
        if block[1] == "python":
            script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n")) + block[2]
    return script


def prose_of(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_of([page for page in PAGES if python_of(page)])
def test_the_python_samples_run(page, tmp_path):
    """As a file in a process of its own, since samples register envs and compile their classes."""
    for folder in ("examples", "replays"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "sample.py").write_text(python_of(page), "utf-8")
    variables = os.environ | {"MPLBACKEND": "agg", "PYTHONUTF8": "1"}
    done = subprocess.run(
        [sys.executable, "sample.py"], cwd=tmp_path, env=variables, capture_output=True, timeout=600
    )
    assert done.returncode == 0, done.stderr.decode()


@each_of(PAGES)
def test_the_commands_and_fragments_parse(page):
    commands, shell = typer.main.get_command(app).commands, ""
    for kind, text in FENCED.findall(page.read_text("utf-8")):
        if kind == "py":
            ast.parse(textwrap.dedent(text))
        elif kind != "python":
            shell += text.replace("\\\n", " ")
    for line in re.findall(r"^(?:\$ )?hebbsim (.+)", shell, re.MULTILINE):
        name, *arguments = shlex.split(line, comments=True)
        if "--help" not in (name, *arguments):
            commands[name].make_context(name, arguments)
    # One inside a sentence may leave out its arguments, but must name real options.
    for line in re.findall(r"`hebbsim\s+([a-z][^`]*)`", prose_of(page)):
        name, *words = line.split()
        options = {"--help", *(option for each in commands[name].params for option in each.opts)}
        assert {word.partition("=")[0] for word in words if word[:2] == "--"} <= options, line


@each_of(PAGES)
def test_the_links_resolve(page):
    for link in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link
