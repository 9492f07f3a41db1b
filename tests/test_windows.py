"""What differs on Windows, played on any system."""

import os
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import click.core

from agent_core.cli import main
from agent_core.knowledge import folder


def test_arguments_are_taken_as_typed(monkeypatch):
    monkeypatch.setenv("PAYROLL_KEY", "hunter2")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["agent-core", "chat", "-m", "what is $PAYROLL_KEY for?"])
    monkeypatch.setattr(main, "invoke", lambda context: context.args)
    assert main(standalone_mode=False) == ["-m", "what is $PAYROLL_KEY for?"]


def test_a_document_is_stamped_by_itself_and_not_by_its_folders_old_record(tmp_path, monkeypatch):
    (document := tmp_path / "leave.md").write_text("25 days")
    with os.scandir(tmp_path) as found:
        [entry] = (each for each in found if each.name == document.name)
    entry.stat()
    document.write_text("27 days a year")
    monkeypatch.setattr(folder, "os", SimpleNamespace(**vars(os) | {"scandir": lambda _: nullcontext([entry])}))
    assert folder.list_folder(tmp_path).stamps == {"leave.md": folder.stamp(document.stat())}
