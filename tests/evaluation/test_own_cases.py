from pathlib import Path

EVALS = Path(__file__).parents[2] / "evals"


def test_this_project_passes_its_own_gate(run, monkeypatch):
    monkeypatch.setenv("AGENTCORE_AGENTS", "data-analyst,expenses,helpdesk,knowledge")
    output = run(EVALS / "cases.yaml", "--min-accuracy", "0.9", "--baseline", EVALS / "baseline.json")
    assert "0 new" in output
