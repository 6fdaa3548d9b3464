"""The `prism` command in the test's own process, which saves the second that its imports take."""

import io
import os
import subprocess
import sys
from contextlib import chdir
from unittest import mock

from prism_host.__main__ import main


def run_in_process(words, *, cwd, env, input) -> subprocess.CompletedProcess:  # noqa: A002
    """Like `subprocess.run`. It swaps the environment and the streams, so use it in one thread."""
    stdin, stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
        for content in (input.encode(), b"", b"")
    )
    status = 0
    with (
        mock.patch.dict(os.environ, env, clear=True),
        mock.patch.multiple(sys, argv=["prism", *words], stdin=stdin, stdout=stdout, stderr=stderr),
        chdir(cwd),
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code or 0
    for stream in (stdout, stderr):
        stream.seek(0)
    return subprocess.CompletedProcess(words, status, stdout.read(), stderr.read())
