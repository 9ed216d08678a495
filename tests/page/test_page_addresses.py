"""Finding a place again: by its address, by going back, and after a reload."""

import re

import pytest
from helpers import rttm
from page_helpers import FIRST, names_in, on_both_screens, painted, table_under


@pytest.fixture
def corpus(write):
    def files(missed):
        reference = "".join(rttm("x 0-100", id) for id in missed)
        hypothesis = "".join(rttm(f"x {seconds}-100", id) for id, seconds in missed.items())
        return write("ref.rttm", reference), write("hyp.rttm", hypothesis)

    return files


@on_both_screens
def test_the_address_follows_the_view_and_outlives_the_corpus(show, page, corpus, write, expect):
    other = write("a&b.rttm", rttm("x 0-50", "m#1"))
    show("diarization", *corpus({"m#1": 5, "n": 9}), other, at=FIRST)
    page.select_option("#recording", "m#1")
    page.select_option("#system", "a&b")
    expect(page.locator("#scores")).to_contain_text("50.00")
    page.click("#zoom-in")
    page.locator("#timeline").press("ArrowRight")
    expect(page).to_have_url(re.compile(r"#recording=m%231&system=a%26b&view=35,85$"))
    address = "#" + page.url.partition("#")[2]
    show("diarization", *corpus({"a": 1, "b": 2, "m#1": 5}), other, at=address)
    page.reload()
    expect(page.locator("#recording option")).to_have_count(3)
    expect(page.locator("#name")).to_have_text("m#1")
    expect(page.locator("#system")).to_have_value("a&b")
    expect(page.locator("#range")).to_have_text("0:35.0 – 1:25.0")


@on_both_screens
def test_an_unknown_name_says_so(show, page, pair, expect):
    show("diarization", *pair, at="#recording=gone")
    expect(page.get_by_role("alert")).to_have_text("This page has no recording “gone”.")
    expect(page.locator("#overview")).to_be_visible()
    page.evaluate("location.hash = 'recording=rec&system=older'")
    expect(page.get_by_role("alert")).to_have_text("This page has no system “older”.")
    page.evaluate("location.hash = 'recording=rec&view=x,y'")
    expect(page.locator("#range")).to_have_text("0:00.0 – 1:50.0")
    expect(page.get_by_role("alert")).to_be_hidden()


@on_both_screens
def test_next_follows_the_sort_and_a_reload_keeps_it(show, page, corpus, expect):
    show("diarization", *corpus({"a": 5, "b": 1, "c": 9}))
    table_under(page, "Time").get_by_role("button", name="Miss").click()
    page.reload()
    assert names_in(table_under(page, "Time")) == ["c", "a", "b"]
    table_under(page, "Time").get_by_role("link", name="c").click()
    for button, id in ("#next", "a"), ("#next", "b"), ("#next", "c"), ("#previous", "b"):
        page.click(button)
        expect(page.locator("#name")).to_have_text(id)
        page.reload()


@on_both_screens
def test_the_theme_follows_the_system_then_the_button(show, page, pair, expect):
    page.emulate_media(color_scheme="dark")
    show("diarization", *pair, at=FIRST)
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.click("#theme")
    assert painted(page, "missed", 110) == [20, 21]  # repainted in the light theme's blue
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_the_index_leads_to_a_section_every_time(show, page, pair, expect):
    show("diarization", *pair)
    for _ in range(2):
        page.evaluate("scrollTo(0, 0)")
        expect(table_under(page, "Speakers and segments")).not_to_be_in_viewport()
        page.get_by_role("link", name="Speakers and segments").click()
        expect(table_under(page, "Speakers and segments")).to_be_in_viewport()


def test_a_worst_stretch_leads_to_its_place_and_back(show, page, pair, expect):
    show("diarization", *pair)
    link = table_under(page, "Worst stretches").get_by_role("link").first
    link.press("Enter")
    expect(page.locator("#range")).to_have_text("1:05.0 – 1:25.0")
    page.get_by_role("button", name="missed: ines").click()
    expect(page.locator("#range")).to_have_text("0:17.0 – 0:25.0")
    expect(page.locator("#audio")).to_be_hidden()
    page.go_back()
    expect(link).to_be_focused()
    page.click("#to-viewer")
    expect(page.locator("#range")).to_have_text("0:17.0 – 0:25.0")
