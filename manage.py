#!/usr/bin/env python
import os

from django.core.management import execute_from_command_line

from prism_host.__main__ import escape_unprintable_output

if __name__ == "__main__":
    # The shell may name another project's settings. `--settings` still overrides these.
    os.environ["DJANGO_SETTINGS_MODULE"] = "prism_site.settings"
    escape_unprintable_output()
    execute_from_command_line()
