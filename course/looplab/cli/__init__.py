"""The `looplab` command.

Each command imports what it needs when it runs, so that `--help` and `hint` never wait for the SDK.
"""

import io
import sys
from collections.abc import Sequence

import typer

from looplab.catalog import CourseError
from looplab.cli import grading, handout, student
from looplab.text import printable

INTERRUPTED = 130  # The status that shells, and typer, give to Ctrl-C.
NEED_LINUX = ("grade", "gradescope", "sample-class")

app = typer.Typer(
    help="The Agent Loops course. With no command, shows your progress and the next step.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(student.app)
app.add_typer(handout.app)
app.add_typer(grading.app)


def _start(context: typer.Context) -> None:
    command = context.invoked_subcommand
    if command is None:
        student.overview()
    elif sys.platform == "win32" and command in NEED_LINUX:
        raise CourseError(
            f"looplab {command} needs Linux. On Windows, run `wsl --install` and set the course "
            "up inside WSL."
        )


app.callback(invoke_without_command=True)(_start)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. What the user can put right takes one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has every letter.
    if sys.platform == "win32" and sys.stdout.isatty():
        from colorama import just_fix_windows_console  # pytest brings it, on Windows.

        just_fix_windows_console()  # Or an older console prints escape codes, and obeys none.
    try:
        status = app(arguments, prog_name="looplab", standalone_mode=False)
    except CourseError as error:
        return _complain(str(error), 1)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "looplab")
        return _complain(f"{error.format_message()} See: {command} --help", error.exit_code)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _complain(f"{where}{error.strerror or error}", 1)
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    if status == INTERRUPTED:
        return _complain("Stopped.", INTERRUPTED)
    return status if isinstance(status, int) else 0


def _complain(message: str, status: int) -> int:
    sys.stdout.flush()
    after_control_c = "\r" if status == INTERRUPTED and sys.stderr.isatty() else ""
    print(after_control_c + printable(" ".join(message.splitlines())), file=sys.stderr)
    return status
