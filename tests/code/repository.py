"""A real repository to write notes about, change, and check the notes against."""

from prism_host.local.code.anchoring import anchor_now
from prism_host.local.code.doubts import Anchored, check
from prism_host.local.code.trees import Checkout
from tests.support.git import git


class Repository:
    def __init__(self, top):
        self.top = top

    @classmethod
    def new(cls, top):
        top.mkdir()
        git(top, "init", "-q", "-b", "main")
        return cls(top)

    def clone(self, *options):
        top = self.top.with_name(f"{self.top.name}-clone")
        self.git("clone", "-q", *options, self.top.as_uri(), str(top))
        return Repository(top)

    def git(self, *words):
        return git(self.top, *words)

    def write(self, files):
        for path, text in files.items():
            file = self.top / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                file.unlink()
            else:
                file.write_text(text)

    def edit(self, path, old, new):
        text = (self.top / path).read_text()
        assert old in text
        self.write({path: text.replace(old, new)})

    def commit(self, files=None, message="Work"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "--short=7", "HEAD")

    def note(self, text):
        return Anchored(anchor_now(Checkout(self.top), text))

    def todo(self, text, label="TODO-7"):
        return Anchored(anchor_now(Checkout(self.top), text, is_todo=True), label, text)

    def verdict(self, claims):
        return check(Checkout(self.top), [claims])[0]

    def doubts(self, claims):
        verdict = self.verdict(claims)
        return [doubt.message for doubt in verdict.doubts] if verdict else []

    def reasons(self, claims):
        return [doubt.reason for doubt in self.verdict(claims).doubts]
