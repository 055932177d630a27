"""The `closedbook` command. Each package declares its commands; here they meet the exit status."""

import gc
import os
import sys
import traceback
from typing import Annotated

import typer

from closedbook.errors import ClosedbookError
from curate.commands import app as curate_commands
from decontam.commands import app as decontam_commands
from synth.commands import app as synth_commands

app = typer.Typer(
    help="Textbook-style training data, released only after a contamination check.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (synth_commands, curate_commands, decontam_commands):
    app.add_typer(commands)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"closedbook {version('closedbook')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exit 1 is kept for leaks and mismatches, so every failure, even an unforeseen one, exits 2."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads are ruinous on shared cores
    # Rows make no cycles, and the default spends a fifth of an audit looking for them.
    gc.set_threshold(100_000)
    try:
        app(prog_name="closedbook")
    except SystemExit as stop:  # typer's own statuses for Ctrl-C, a closed pipe and the end of input
        interrupted = stop.code == 130 or isinstance(stop.__context__, OSError | EOFError | typer.Abort)
        if stop.code == 130:
            typer.echo("Stopped. The same command resumes.", err=True)
        sys.exit(2 if interrupted else stop.code)
    except ClosedbookError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        typer.echo(f"Error: {error}. Mend that and run the same command to resume.", err=True)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)
    finally:
        gc.freeze()  # else the collections at exit take a sixth of a short command


if __name__ == "__main__":
    main()
