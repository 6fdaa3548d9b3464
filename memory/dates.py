"""The parts of a date as English prose spells them, for queries and imported files alike."""

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Patterns in lower case, with no groups of their own.
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
ORDINAL_SUFFIX = r"(?:st|nd|rd|th)?"
YEAR = r"(?:19|20)[0-9]{2}"
