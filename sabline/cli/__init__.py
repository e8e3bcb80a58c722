"""The `sabline` command. Each subcommand is the module of its name, which is imported only when it is named."""

import sys

_RUN_PROGRAMS = ("run", "serve", "agent")


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in _RUN_PROGRAMS and "--help" not in sys.argv:
        from sabline.worker.launch import prestart

        prestart()  # The worker warms up while this process imports the rest.
    try:
        from sabline.cli.status import invoke

        status = invoke(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)
