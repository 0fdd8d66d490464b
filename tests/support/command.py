"""The command in this process, where starting another would only cost the time of imports."""

from typer.testing import CliRunner

from hdrboard_cli.main import app


def run(*arguments):
    """What it printed. A refusal is raised."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
