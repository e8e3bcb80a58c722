"""The command as users get it: installed outside the checkout, with none of the extras."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}

pytestmark = pytest.mark.skipif(not (shutil.which("uv") and shutil.which("git")), reason="needs uv and git")


def execute(*command, folder, status=0):
    done = subprocess.run(list(map(str, command)), cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def wheel(folder):
    execute("uv", "build", "--wheel", "--out-dir", folder / "dist", ROOT, folder=folder)
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, so that what is tested does not depend on what is committed."""
    repository = folder / "repository"
    for name in ("sabline", "grammar"):
        shutil.copytree(ROOT / name, repository / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-verify", "-m", "Snapshot"]):
        execute("git", *step, folder=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_the_installed_command_runs(tmp_path, origin):
    execute("uv", "venv", "--python", sys.executable, "venv", folder=tmp_path)
    execute("uv", "pip", "install", "--python", "venv", origin(tmp_path), folder=tmp_path)
    (tmp_path / "tools.py").write_text("def price(sku: str) -> dict:\n    return {'cents': 250}")
    (tmp_path / "budget.yaml").write_text("version: 1\ntools: {price: {args: {sku: {regex: '[a-z]+'}}}}")
    (tmp_path / "p.sab").write_text("print(price('tea')['cents'] * 2)")
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"files": {"command": "true"}}}))
    run = [tmp_path / "venv" / "bin" / "sabline", "run", "p.sab", "--tools"]
    assert execute(*run, "tools.py", "--budget", "budget.yaml", folder=tmp_path).stdout == "500\n"
    assert execute(*run, "mcp.json", folder=tmp_path, status=2).stderr.startswith("error[E205]")
