"""`gaitrig` and `python -m gaitrig`."""

import _signal  # type: ignore[import-not-found]  # built in, whereas `signal` could be interrupted as it loads


def run() -> int:
    """While the command line loads, Ctrl-C is only noted. Once the command is over, it is ignored."""
    stops: list[int] = []
    if _signal.getsignal(_signal.SIGINT) != _signal.SIG_IGN:
        _signal.signal(_signal.SIGINT, lambda number, _: stops.append(number))
    from .cli import main

    status = main(earlier_stops=stops)
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
    return status


if __name__ == "__main__":
    raise SystemExit(run())
