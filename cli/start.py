"""The installed `lsrl` script. It imports next to nothing until Ctrl-C is safe."""

import signal


def main() -> None:
    # There is nothing to clean up yet, so the signal may simply end the process.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from lsrl_ppl.cli import main

    main.main()
