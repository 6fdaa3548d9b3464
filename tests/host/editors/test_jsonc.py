import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prism_host.local.editors import formats
from prism_host.local.editors.formats import edits_between

KEYS = st.sampled_from(["a", "b", "//", "é,}"])
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | st.sampled_from(['"', "/* x */", "\\", ",]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=3)


def rewrite(text, wanted):
    for edit in edits_between(formats.parse_json(text), wanted):
        text = formats.edit_json(text, edit)
    return text


@settings(derandomize=True, deadline=None, database=None)
@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, "\t"]))
def test_plain_json_becomes_the_wanted_value_and_stays_plain(old, new, indent):
    assert json.loads(rewrite(json.dumps(old, indent=indent), new)) == new


@settings(derandomize=True, deadline=None, database=None)
@given(OBJECTS, OBJECTS, st.sampled_from([" // note, }\n", " /* note\n ] */ "]))
def test_no_edit_loses_a_comment(old, new, comment):
    text = json.dumps(old, indent=2).replace("\n", comment)

    edited = rewrite(text, new)

    assert formats.parse_json(edited) == new
    assert edited.count("note") == text.count("note")


@pytest.mark.parametrize(
    "text",
    ["{}", '{"a": 1}', '{ "a": 1 }', '{\n\t"a": 1,\n}\n', '{\n  "a": 1 // one\n  // end\n}'],
)
def test_removing_what_was_added_restores_the_text(text):
    original = formats.parse_json(text)

    assert rewrite(rewrite(text, original | {"b": {"c": [1]}}), original) == text


@pytest.mark.parametrize("text", ["", "\n", "// nothing yet"])
def test_a_file_without_a_value_is_an_empty_object(text):
    edited = rewrite(text, {"a": 1})

    assert formats.parse_json(edited) == {"a": 1}
    assert text.strip() in edited
