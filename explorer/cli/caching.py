"""`cache`."""

from contextlib import closing
from typing import Annotated

from typer import Option

from explorer.errors import InputError


def cache(clear: Annotated[bool, Option("--clear", help="Empty it. Votes and flags are not in it.")] = False) -> None:
    """Show where the cache is and how full, or clear it."""
    from explorer.data.notes import plural
    from explorer.evaluation.running.cache import Cache, cache_folder, cap_in_bytes

    with closing(Cache()) as stored:
        count, size = stored.usage()
        if clear:
            stored.clear()
    if stored.fault:
        raise InputError(stored.fault)
    held = f"{plural(count, 'result')} in {size / 1e6:,.1f} MB"
    if clear:
        return print(f"Cleared {held} from {cache_folder()}.")
    print(f"{cache_folder()} holds {held}.")
    print(f"Past {cap_in_bytes() / 1e6:,g} MB the oldest are dropped. EXPLORER_MAX_CACHE_MB sets that cap.")
