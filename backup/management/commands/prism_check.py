from typing import Any

from django.core.management.base import BaseCommand, CommandError

from prism_core import invariants


class Command(BaseCommand):
    help = "Verify the invariants of every app. Exits with 1 if one is broken."

    def handle(self, *args: Any, **options: Any) -> None:
        findings = invariants.examine_all()
        for each in findings:
            mark = self.style.ERROR("FAILED") if each.broken_by else self.style.SUCCESS("ok    ")
            self.stdout.write(f"{mark} {each.app}: {each.rule}")
            if each.broken_by:
                self.stdout.write(f"       {each.broken_by} row(s): {', '.join(each.examples)}")
        if broken := sum(bool(each.broken_by) for each in findings):
            raise CommandError(f"{broken} of {len(findings)} invariants do not hold.")
        self.stdout.write(f"All {len(findings)} invariants hold.")
