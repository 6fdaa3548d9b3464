"""`prism_host` runs natively on Windows, which lacks these modules and names."""

import subprocess
import sys

IMPORT_EVERYTHING = """
import builtins, importlib, os, pkgutil, signal

MODULES = {"fcntl", "grp", "pwd", "pty", "resource", "syslog", "termios", "tty", "posix"}
NAMES = {
    os: "fork setsid killpg getuid geteuid getgid getegid chown uname O_NOFOLLOW O_DIRECTORY "
        "O_NONBLOCK O_PATH",
    signal: "SIGHUP SIGKILL SIGQUIT SIGUSR1 SIGUSR2 SIGCHLD SIGALRM SIGPIPE",
}
real_import = builtins.__import__


class Hidden:
    def __init__(self, module):
        self.module = module

    def __getattr__(self, name):
        if name in NAMES[self.module].split():
            raise AttributeError(name)
        return getattr(self.module, name)


# Hidden from Prism's own modules alone: a library picks its imports by the real platform.
def guarded_import(name, scope=None, *rest, **options):
    if not (scope or {}).get("__name__", "").startswith("prism_host"):
        return real_import(name, scope, *rest, **options)
    if name in MODULES:
        raise ModuleNotFoundError(name)
    module = real_import(name, scope, *rest, **options)
    return Hidden(module) if module in NAMES else module


builtins.__import__ = guarded_import
import prism_host

for found in pkgutil.walk_packages(prism_host.__path__, "prism_host."):
    print(importlib.import_module(found.name).__name__)
"""


def test_every_module_imports_without_what_only_posix_has():
    done = subprocess.run([sys.executable, "-c", IMPORT_EVERYTHING], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert {"prism_host.cli.commands.access", "prism_host.launcher.stores"} <= set(
        done.stdout.split()
    )
