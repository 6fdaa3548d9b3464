#!/usr/bin/env python
import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    # The shell may name another project's settings. `--settings` still overrides these.
    os.environ["DJANGO_SETTINGS_MODULE"] = "prism_site.settings"
    execute_from_command_line()
