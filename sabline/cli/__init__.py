"""The `sabline` command. Each subcommand is the module of its name, which is imported only when it is named."""

import gc
import sys

_RUN_PROGRAMS = ("run", "serve", "agent")


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in _RUN_PROGRAMS and "--help" not in sys.argv:
        from sabline.worker.launch import prestart

        prestart()  # The worker warms up while this process imports the rest.
    try:
        gc.disable()
        from sabline.cli.status import invoke

        if sys.argv[1:2] == ["run"]:
            import sabline.cli.running  # noqa: F401

        # What has been imported stays for good. The collector need not scan it, while it grows or at the exit.
        gc.freeze()
        gc.enable()
        status = invoke(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)
