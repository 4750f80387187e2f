"""Sketches as people type and paste them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stack.errors import InputError
from stack.review.sketch import Sketch, read_sketch

OUTLINE = ("Rice", [("Drought", ["deep roots", "leaf rolling"]), ("Salt", ["Sodium harms leaves."])])


def outline(text):
    sketch = read_sketch(text)
    return sketch.title, [(part.heading, [point.text for point in part.points]) for part in sketch.parts]


@pytest.mark.parametrize(
    "text",
    [
        "# Rice\n## Drought\n- deep roots\n- leaf rolling\n## Salt\nSodium harms leaves.",
        "\ufeff#Rice\r\n\r\n##Drought\r\n  * deep\xa0roots \r\n  * *leaf* rolling\r\n"
        "##Salt\r\nSodium harms leaves.",
        "Rice\n====\n\nDrought\n---\n1. deep roots\n2. [leaf rolling](http://x)\n\n"
        "Salt\n---\nSodium harms leaves.",
        "Rice\n\nDrought\n•\tdeep roots\n•\tleaf rolling\n\nSalt\nSodium harms leaves.",
        "Rice\rDrought:\r– deep roots\r– leaf rolling\rSalt:\r– Sodium harms leaves.",
        "Rice\n1. Drought\n   a) deep roots\n   b) leaf rolling\n2. Salt\n   a) Sodium harms leaves.",
        "---\nauthor: me\n---\n# Rice\n**Drought**\n- deep roots <!-- ask -->\n- leaf rolling\n"
        "**Salt:**\nSodium harms leaves.",
    ],
)
def test_each_way_to_write_an_outline_gives_the_same_one(text):
    assert outline(text) == OUTLINE


def test_each_rough_sentence_and_each_bare_line_is_a_point():
    wrapped = "Drought cuts the yield of rice in most of the rainfed\nlowlands. Deep roots help."
    assert outline(wrapped)[1] == [
        ("", ["Drought cuts the yield of rice in most of the rainfed lowlands.", "Deep roots help."])
    ]
    assert outline("deep roots\nleaf rolling")[1] == [("", ["deep roots", "leaf rolling"])]


def test_a_point_knows_what_stands_above_it():
    (part,) = read_sketch("# Rice\n## Drought\n- roots\n  - angle\n- leaves").parts
    assert [p.context for p in part.points[1:]] == [("roots", "Drought", "Rice"), ("Drought", "Rice")]


@pytest.mark.parametrize("text", ["Drought in rice", "# Drought in rice\n", " - Drought  in rice"])
def test_one_line_is_a_topic(text):
    assert read_sketch(text) == Sketch("Drought in rice")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n# \n- \n", "is empty"),
        ("<!-- later -->", "is empty"),
        ("rice " * 5000, "25,000 characters, and the limit is 20,000"),
        ("- rice\n" * 61, "61 points, and the limit is 60"),
        ("rice " * 300, "over 1,000 characters"),
        ("- " * 500 + "rice", "nested over 8"),
        ("> " * 500 + "rice", "nested over 8"),
        ("r\0i\0c\0e\0", "not plain text"),
    ],
    ids=range(8),
)
def test_an_unusable_sketch_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_sketch(text)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.sampled_from(["", "# ", "### ", "- ", "    - ", "1. ", "• ", "\n", "> ", "\t"]),
        min_size=1,
        max_size=8,
    )
)
def test_no_line_is_lost_or_moved(markers):
    sketch = read_sketch("\n".join(f"{marker}Line{n}" for n, marker in enumerate(markers)))
    texts = [sketch.title]
    for part in sketch.parts:
        texts += [part.heading * (part.heading != sketch.title), *(point.text for point in part.points)]
    assert [word for word in " ".join(texts).split() if "Line" in word] == [
        f"Line{n}" for n in range(len(markers))
    ]
