# Tracelode has Python import this at its start. It turns on the trampolines that give each Python
# function a native frame and a line in the perf map. Any version of Python must be able to read it.
import os
import sys

# With trampolines, each call takes C stack too, of which Python allows about 5,000 calls' worth.
DEEPEST_SAFE_RECURSION = 4000


def note_unnamed(folder, cause):
    try:
        with open(os.path.join(folder, "unnamed.txt"), "a") as notes:
            notes.write("%s %s\n" % (cause, os.getpid()))
    except EnvironmentError:
        pass


def guard_recursion(folder):
    set_limit = sys.setrecursionlimit

    def setrecursionlimit(limit):
        set_limit(limit)
        if limit > DEEPEST_SAFE_RECURSION and sys.is_stack_trampoline_active():
            sys.deactivate_stack_trampoline()
            note_unnamed(folder, "recursion")

    setrecursionlimit.__doc__ = set_limit.__doc__
    sys.setrecursionlimit = setrecursionlimit


def name_functions(folder):
    # The file goes when the recorder does, and nobody would remove a later perf map.
    if not os.path.exists(os.path.join(os.path.dirname(folder), "marks.txt")):
        return
    if sys.version_info >= (3, 12) and getattr(sys, "is_stack_trampoline_active", bool)():
        return
    # Before 3.12.3, the C stack allows only 750 calls, which is less than the default limit.
    if sys.version_info < (3, 12, 3):
        return note_unnamed(folder, "version")
    try:
        # The jitdump has the same names, but waits in a buffer that a signal loses.
        sys.activate_stack_trampoline("perf")
    except (AttributeError, ValueError):
        return note_unnamed(folder, "version")
    guard_recursion(folder)


own_folder = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != own_folder]
name_functions(own_folder)

# The installation's own module takes this one's place. If there is none, site ignores the error.
this_module = sys.modules.pop("sitecustomize")
import sitecustomize
