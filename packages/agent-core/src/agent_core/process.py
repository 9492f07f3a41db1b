"""Process-wide tuning, for a program that exists to run turns. Every command applies it before its imports."""

import gc
import os


def tune() -> None:
    # Importing the SDKs leaves 200,000 objects that never die, and the default threshold has them scanned many times.
    gc.set_threshold(500_000)
    # OpenBLAS starts a spinning thread for each core as it loads. The matcher's arrays are too small to use them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unless this is set, the framework imports Foundry's server SDK to find out whether it is.
    os.environ.setdefault("FOUNDRY_HOSTING_ENVIRONMENT", "")


def settle() -> None:
    """Call once started. What is loaded stays for good, so later collections can skip it, and pause only briefly."""
    gc.freeze()
    gc.set_threshold(10_000)
