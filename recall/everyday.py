"""The words that steer any agent in any project, and so name no subject."""

from memory.index import terms

_WORDS = """
    yes y yeah yep yup no n nope not ok okay alright sure fine good great nice cool perfect awesome
    right wrong please thanks thank sorry hello hi hey bye hmm oh oops well lgtm sounds
    go ahead continue proceed keep carry stop cancel wait hold try retry redo undo revert skip leave
    start restart finish done ready move next now then first second third last other another else
    one two rest more less once already yet anyway
    don doesn didn isn won wasn let get got make take give put use need want think know mean see
    look show tell say said explain summarize summarise summary check review verify read write
    understand help ask answer question list find found
    add remove delete change update fix clean tidy simplify rename refactor implement create open
    close save apply run rerun build compile install test suite lint linter format formatter debug
    commit push pull merge rebase diff pr branch git ship status
    code file folder directory function variable name comment docs documentation readme server
    dependencies output log error problem fail pass work broken
    thing something anything everything nothing way step part plan task time option idea approach
    still same like really maybe much bit better quick short up out off back here new
"""
EVERYDAY_TERMS = frozenset(terms.analyse(_WORDS))


def subject_terms(text: str) -> set[str]:
    """None for "yes", "option 2" or "run the tests"."""
    return {
        term
        for term in terms.analyse(text)
        if not all(part in EVERYDAY_TERMS or _is_small_number(part) for part in term.split("#"))
    }


def _is_small_number(text: str) -> bool:
    return text.isdigit() and len(text) == 1
