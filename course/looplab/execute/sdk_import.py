"""Import the SDK with the garbage collector paused, which takes about half the time.

The import makes a great many objects that never die. Freezing them also keeps the collector off
them later, at exit and in forked children.
"""

import gc
import importlib
import sys

if "anthropic" not in sys.modules and gc.isenabled():
    gc.disable()
    try:
        importlib.import_module("anthropic")
        importlib.import_module("anthropic.resources.beta")
    finally:
        gc.freeze()
        gc.enable()
