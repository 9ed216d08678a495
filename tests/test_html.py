"""The HTML report, driven in a real Chromium."""

import io
import re
import shutil
import subprocess
import sys
import wave
from pathlib import Path

import pytest
from helpers import annotation, rttm, seglst

import voxeval
from voxeval.report.files import write_report

HOSTILE = "</script><b>x"
# Of 100 s of speech, 20-22 is missed, 50-54 is a false alarm, and 70-80 is confused.
REFERENCE = "ines 0-30, omar 30-50, ines 60-110"
HYPOTHESIS = "a 0-20, a 22-30, b 30-54, a 60-70, b 70-80, a 80-110"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab on which any console error, or request for anything but a file, fails the test."""
    tab, faults = browser.new_page(color_scheme="light"), []
    tab.set_default_timeout(10_000)
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
    tab.faults = faults
    yield tab
    tab.close()
    assert faults == []


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def show(run, page):
    """Runs a command, and opens its page at an address."""

    def open_report(*arguments, at=""):
        result = run(*arguments, "-o", "report.html")
        assert result.exit_code == 0, result.stderr
        page.goto(Path("report.html").resolve().as_uri() + at)

    return open_report


@pytest.fixture
def pair(write):
    return write("ref.rttm", rttm(REFERENCE)), write("hyp.rttm", rttm(HYPOTHESIS))


def silence(seconds):
    content = io.BytesIO()
    with wave.open(content, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000 * seconds)
    return content.getvalue()


def table_under(page, heading):
    return page.get_by_role("heading", name=heading).locator("+ .sheet")


def names_in(table):
    return table.locator("tbody th").all_inner_texts()


def painted(page, colour, length):
    """The whole seconds at which the timeline, showing 0 to `length`, has one of its colours."""
    script = """([name, length]) => {
        const canvas = document.getElementById("timeline"), gutter = 150;
        const wanted = getComputedStyle(canvas).getPropertyValue(`--${name}`).slice(1);
        return [...Array(length).keys()].filter((second) => {
            const x = gutter + (canvas.width - gutter) * (second + 0.5) / length;
            const pixels = canvas.getContext("2d").getImageData(x, 30, 1, canvas.height - 30).data;
            const hex = [...pixels].map((byte) => byte.toString(16).padStart(2, "0")).join("");
            return hex.includes(`${wanted}ff`.repeat(8));
        });
    }"""
    return page.evaluate(script, [colour, length])


def test_the_overview_has_bars_to_scale_and_all_seven_modes(show, page, pair):
    show("diarization", *pair)
    bars = table_under(page, "Time").locator("tbody .track i").all()
    assert [bar.get_attribute("class") for bar in bars] == ["missed", "false_alarm", "confusion"]
    widths = [bar.bounding_box()["width"] for bar in bars]
    assert [16 * width / sum(widths) for width in widths] == pytest.approx([2, 4, 10], abs=0.05)
    modes = page.locator(".modes tbody tr").all_inner_texts()
    assert len(modes) == 7
    assert re.search(r"(?s)^False speech.*4\.0 s of false alarm in silence", "".join(modes[1]))
    assert "None found" in modes[-1]
    headings = page.locator("#overview h2").all_inner_texts()
    assert headings == ["Time, in percent", "Failure modes", "Worst stretches", "Segments"]


def test_tables_sort_by_number_by_time_and_by_name(show, page, write):
    # As text, "9.00" would follow "10.00", and "9:00.0" would follow "10:00.0".
    missed = {"r2": (540, 9), "r10": (600, 10), "r1": (30, 100)}
    reference = "".join(rttm(f"x {t}-{t + 100}", id) for id, (t, _) in missed.items())
    hypothesis = "".join(
        rttm(f"x {t + n}-{t + 100}", id) for id, (t, n) in missed.items() if n < 100
    )
    show("diarization", write("ref.rttm", reference), write("hyp.rttm", hypothesis))
    scores, worst = table_under(page, "Time"), table_under(page, "Worst stretches")
    for table, header, order in [
        (scores, "Miss", "r1 r10 r2"),
        (scores, "Miss", "r2 r10 r1"),
        (scores, "Recording", "r1 r2 r10"),
        (worst, "From", "r10 r2 r1"),
    ]:
        table.locator("thead button", has_text=header).press("Enter")
        assert [name.split()[0] for name in names_in(table)] == order.split()
    assert scores.locator("[aria-sort=ascending]").all_inner_texts() == ["Recording"]


def test_the_timeline_paints_each_error_where_it_is(show, page, pair):
    show("diarization", *pair, at="#0/0")
    assert painted(page, "missed", 110) == [20, 21]
    assert painted(page, "false_alarm", 110) == [*range(50, 54)]
    assert painted(page, "confusion", 110) == [*range(70, 80)]
    assert painted(page, "reference", 110) == [*range(50), *range(60, 110)]
    assert "Unscored" not in page.inner_text("#legend")
    rows = [row.split() for row in page.locator(".matrix tr").all_inner_texts()]
    assert rows == [["a", "b"], ["ines", "68.0", "10.0"], ["omar", "20.0"]]
    assert page.locator(".matrix .mapped").all_inner_texts() == ["68.0", "20.0"]


def test_unscored_time_is_veiled(show, page, pair, write):
    show("diarization", *pair, "--uem", write("a.uem", "rec 1 0 65\nrec 1 90 110\n"), at="#0/0")
    assert "Unscored" in page.inner_text("#legend")
    assert painted(page, "reference", 110) == [*range(50), *range(60, 65), *range(90, 110)]
    assert painted(page, "confusion", 110) == []


def test_zoom_and_pan_by_button_key_and_mouse(show, page, pair, expect):
    show("diarization", *pair, at="#0/0")
    shown, timeline = page.locator("#range"), page.locator("#timeline")
    page.click("#zoom-in")
    expect(shown).to_have_text("0:27.5 – 1:22.5")
    timeline.press("ArrowRight")
    expect(shown).to_have_text("0:38.5 – 1:33.5")
    box = timeline.bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + 50)
    page.mouse.up()
    expect(shown).to_have_text("0:00.0 – 0:55.0")  # and no further than the start
    timeline.press("0")
    expect(shown).to_have_text("0:00.0 – 1:50.0")
    timeline.hover(position={"x": 10, "y": 50})
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    expect(shown).to_have_text("0:00.0 – 1:13.7")  # around the pointer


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


@pytest.fixture
def config(write):
    """Two systems on one short recording with audio."""
    write("private/ines #1.wav", silence(12))
    write("ref.json", seglst([("Ines", 0, 6, "the walrus sleeps"), ("Omar", 6, 12, "so it does")]))
    write("good.json", seglst([("Kim", 0, 6, "the walrus sleeps"), ("Lev", 6, 12, "so it does")]))
    write("bad.json", seglst([("Kim", 0, 7, "the walrus sleeps so"), ("Lev", 7, 12, "it does")]))
    return write(
        "batch.toml",
        """
        sessions.rec = { reference = "ref.json", audio = "private/ines #1.wav" }
        systems = { good.hypothesis = "good.json", bad.hypothesis = "bad.json" }
        """,
    )


def test_a_click_plays_the_stretch_and_stops(show, page, config, expect):
    show("batch", config, at="#1/0")
    audio = page.locator("#audio")
    audio.evaluate("""audio => {
        window.heard = [];
        audio.addEventListener("timeupdate", () => heard.push(audio.currentTime));
    }""")
    page.get_by_role("button", name="confusion: Omar given to cluster Kim").click()
    expect(audio).to_have_js_property("duration", 12)
    expect(audio).to_have_js_property("paused", True)
    heard = page.evaluate("heard")
    assert 6 <= heard[0] < 7 <= heard[-1] < 12


def test_audio_that_has_moved_is_reported(show, page, config, expect):
    show("batch", config, at="#1/0")
    shutil.rmtree("private")
    page.click("#timeline")
    expect(page.locator("#sound-note")).to_contain_text("Cannot play")
    page.faults[:] = [fault for fault in page.faults if "ERR_FILE_NOT_FOUND" not in str(fault)]


def test_the_transcript_marks_words_given_to_the_wrong_speaker(show, page, config):
    show("batch", config, at="#1/0")
    assert page.locator(".transcript mark").all_inner_texts() == ["so → Ines"]
    assert page.locator(".transcript li:visible b").all_inner_texts() == ["Ines", "Omar"]
    page.get_by_label("Only turns with a marked word").check()
    assert page.locator(".transcript li:visible b").all_inner_texts() == ["Omar"]


def test_a_batch_has_intervals_differences_and_each_systems_timeline(show, page, write, expect):
    ids = [f"r{n}" for n in range(1, 7)]
    write("ref.rttm", "".join(rttm("x 0-100", id) for id in ids))
    write("old.rttm", "".join(rttm("x 0-96", id) for id in ids))
    write("new.rttm", "".join(rttm(f"x 0-{100 - n}", id) for n, id in enumerate(ids, 1)))
    text = """corpus.reference = "ref.rttm"
        systems = { old.hypothesis = "old.rttm", new.hypothesis = "new.rttm" }"""
    show("batch", write("batch.toml", text))
    assert page.locator(".track .interval:visible").count() == 2  # of new's DER, and its change
    differences = table_under(page, "new against old")
    assert names_in(differences) == ids[::-1]
    assert differences.locator("tbody tr").first.inner_text().split()[1:] == [
        "4.00",
        "6.00",
        "+2.00",
    ]
    assert differences.locator(".fall").count() == 3
    assert page.get_by_role("heading", name="most worse").count() == 0

    differences.get_by_role("link", name="r6").click()
    expect(page.locator("#name")).to_have_text("r6")
    assert painted(page, "missed", 100) == [*range(94, 100)]
    page.click("#zoom-in")
    page.get_by_label("System").select_option("old")
    expect(page.locator("#scores")).to_contain_text("4.00")
    expect(page.locator("#range")).to_have_text("0:25.0 – 1:15.0")
    page.click("#next")
    expect(page.locator("#name")).to_have_text("r1")
    expect(page.locator("#range")).to_have_text("0:00.0 – 1:40.0")


def test_forced_alignment(show, page, write, expect):
    rows = (
        f"00:00:{10 * n:02}.000\t00:00:{10 * n + 5:02}.000\t{2 * n}\t{2 * n + 1}" for n in range(5)
    )
    gold = write("gold/rec.tsv", "\n".join(["start\tend\talignment-start\talignment-end", *rows]))
    words = [
        {"startOffset": 2 * n, "endOffset": 2 * n + 1, "start": 10 * n + late, "end": 10 * n + 5}
        for n, late in enumerate([0.01, 0.3, 0.4, 0.5])
    ]
    prediction = write("out/rec.json", {"transcript": "a b c d e", "words": words})
    show("forced-alignment", gold, prediction, at="#0/0")
    bins = [each.get_attribute("title") for each in page.locator(".histogram div").all()]
    assert [text for text in bins if not text.endswith(" 0 starts, 0 ends")] == [
        "-10 to 10 ms: 1 starts, 4 ends",
        "250 to 500 ms: 3 starts, 0 ends",
    ]
    assert painted(page, "confusion", 45) == [*range(40, 45)]  # the unaligned row
    page.get_by_role("button", name="unaligned").click()
    expect(page.locator("#range")).to_have_text("0:34.0 – 0:45.0")
    page.get_by_role("button", name="3 rows late by 0.40 s").click()
    expect(page.locator("#range")).to_have_text("0:00.0 – 0:45.0")


@pytest.mark.parametrize("id", ["__proto__", HOSTILE, "<!--<script>"])
def test_users_text_stays_text(show, page, write, id, expect):
    reference = seglst([(HOSTILE, 0, 9, f"{HOSTILE} hi"), ("constructor", 9, 12, "yes")], id=id)
    hypothesis = seglst([("__proto__", 0, 5, HOSTILE), ("constructor", 9, 12, "hi yes")], id=id)
    files = write("ref.json", reference), write("hyp.json", hypothesis)
    show("diarization", *files, "--normalize", "none")
    assert f"missed: {HOSTILE}" in table_under(page, "Worst stretches").inner_text()
    table_under(page, "Time").get_by_role("link").click()
    expect(page.locator("#name")).to_have_text(id)
    assert names_in(page.locator(".matrix")) == [HOSTILE, "constructor"]
    assert f"{HOSTILE} hi" in page.inner_text(".transcript span")
    assert page.locator("b").all_inner_texts() == [HOSTILE, "constructor"]  # the transcript's own


def test_a_recording_with_nothing_in_it_opens(show, page, write, expect):
    reference = write("ref.rttm", rttm(REFERENCE) + rttm("x 0-5", "unheard"))
    uem = write("a.uem", "rec 1 200 300\nunheard 1 0 5\n")
    show("diarization", reference, write("hyp.rttm", rttm(HYPOTHESIS)), "--uem", uem, at="#0/0")
    expect(page.locator("#panels")).to_contain_text("no speech to score")
    page.click("#next")
    expect(page.locator("#panels")).to_contain_text("no hypothesis")
    assert painted(page, "missed", 5) == [*range(5)]


def test_dark_follows_the_system_and_the_button(show, page, pair, expect):
    page.emulate_media(color_scheme="dark")
    show("diarization", *pair, at="#0/0")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.click("#theme")
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    assert painted(page, "missed", 110) == [20, 21]  # repainted in the light theme's blue


def test_without_pictures_there_is_still_an_overview(page, tmp_path):
    report = voxeval.score_diarization(annotation(REFERENCE), annotation(HYPOTHESIS))
    write_report(report, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert "16.00" in page.inner_text(".tiles")
    assert names_in(table_under(page, "Worst stretches")) == ["rec"] * 3
    assert page.get_by_role("link").count() == 0


def test_the_policy_allows_no_network_source(show, page, pair):
    show("diarization", *pair)
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';")
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert {s for s in sources if not s.startswith("'sha256-")} == {"'none'", "file:", "data:"}


def test_anonymize_leaves_no_name_word_or_path(run, config, tmp_path):
    private = ["Ines", "Omar", "Kim", "Lev", "walrus", ".wav", tmp_path.name]
    run("batch", config, "-o", "open.html")
    run("batch", config, "-o", "shared.html", "--anonymize")
    for name, expected in ("open.html", private), ("shared.html", []):
        text = re.sub("'sha256-.*?'", "", Path(name).read_text("utf-8"))
        assert [word for word in private if word in text] == expected
    assert "speaker_01" in text


def test_the_same_inputs_give_the_same_bytes_and_only_a_page_needs_jinja(run, config):
    run("batch", config, "-o", "here.html")
    script = """if True:
        import sys, voxeval
        from voxeval.report.files import write_report
        batch = voxeval.score_batch("batch.toml", pictures=True)
        write_report(batch, "there.md")
        assert "jinja2" not in sys.modules
        write_report(batch, "there.html")"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("here.html").read_bytes() == Path("there.html").read_bytes()
