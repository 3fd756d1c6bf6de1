"""`cache`."""

from contextlib import closing
from typing import Annotated

from typer import Option

from explorer.errors import InputError


def cache(clear: Annotated[bool, Option("--clear", help="Empty it. Votes and flags are not in it.")] = False) -> None:
    """Show where the cache is and what it holds, or clear it."""
    from explorer.evaluation.running.cache import Cache, cache_folder, cap_in_bytes

    with closing(Cache()) as results:
        count, size = results.usage()
        if clear:
            results.clear()
    if results.fault:
        raise InputError(results.fault)
    try:
        # Only our own files are touched, as EXPLORER_CACHE_DIR may name a folder that holds others.
        studies = {file: file.stat().st_size for file in (cache_folder() / "studies").glob("*.zip")}
        for file in studies if clear else ():
            file.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Check its access rights.") from error
    held = f"{count:,}, {size / 1e6:,.1f} MB"
    kept = f"{len(studies):,}, {sum(studies.values()) / 1e6:,.1f} MB"
    print(f"{'Cleared' if clear else 'Cache'}: {cache_folder()}")
    print(f"Per-image results: {held} (the oldest go at {cap_in_bytes() / 1e6:,g} MB; EXPLORER_MAX_CACHE_MB sets that)")
    print(f"The app's recent studies: {kept}")
