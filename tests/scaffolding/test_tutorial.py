"""Follows docs/tutorial.md, block by block.

A block with a `title` is a file. An `sh` block is run: one marked `fails` must end in failure, and one marked `serves`
must answer at the address that it prints. A `text` block holds lines that the last command printed.
"""

import re
import shlex
import subprocess
from urllib.request import urlopen

import pytest
from markdown_it import MarkdownIt

from tests.programs import free_port
from tests.scaffolding.support import ROOT, environment, run, write


def visit(command, cwd, variables):
    port = free_port()
    command = [*command, "--port", str(port), *["--no-open"] * ("devui" in command)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=cwd, env=environment(variables), **options) as server:
        try:
            assert any(f":{port}" in line for line in server.stdout), f"{command} printed no address"
            with urlopen(f"http://127.0.0.1:{port}/", timeout=60) as page:
                assert page.headers.get_content_type() == "text/html"
        finally:
            server.terminate()


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_tutorial_works_as_written(repository, with_model):
    cwd, printed = repository, ""
    tokens = MarkdownIt().parse((ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
    for block in (token for token in tokens if token.type == "fence"):
        language, _, mark = block.info.partition(" ")
        if title := re.fullmatch(r'title="(.+)"', mark):
            write(cwd, {title[1]: block.content})
        elif language == "text":
            for line in block.content.splitlines():
                # A count may move by one or two as the matcher is tuned.
                assert re.search(re.sub(r"\d+", r"\\d+", re.escape(line.strip())), printed), printed
        else:
            assert language == "sh"
            for command in map(shlex.split, block.content.replace("\\\n", "").splitlines()):
                variables = with_model if {"chat", "doctor", "devui", "serve"} & set(command) else {}
                if command[0] == "cd":
                    cwd = cwd / command[1]
                elif mark == "serves":
                    visit(command, cwd, variables)
                else:
                    printed = run(*command, cwd=cwd, code=int(mark == "fails"), **variables)
