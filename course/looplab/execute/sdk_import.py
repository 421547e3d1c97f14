"""Import the SDK with the garbage collector paused, which takes about half the time.

The import makes a great many objects that never die. Freezing them also keeps the collector off
them later, at exit and in forked children.
"""

import gc
import importlib
import sys

if "anthropic" not in sys.modules and gc.isenabled():
    gc.disable()
    # pytest's finder would be asked about each of some four thousand modules.
    finders = sys.meta_path
    sys.meta_path = [each for each in finders if not type(each).__module__.startswith("_pytest")]
    try:
        importlib.import_module("anthropic")
        importlib.import_module("anthropic.resources.beta")
    finally:
        sys.meta_path = finders + [each for each in sys.meta_path if each not in finders]
        gc.freeze()
        gc.enable()
