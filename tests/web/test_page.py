"""The page, driven in headless Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from earmark import microphone, voice

expect.set_options(timeout=60_000)


@pytest.fixture
def page(address, program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page(viewport={"width": 380, "height": 800})
        faults = []
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda r: r.url.startswith((address, "blob:", "data:")) or faults.append(r.url),
        )
        page.goto(address)
        yield page
        assert faults == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        browser.close()


def test_a_voice_is_checked_heard_and_reported(page, tmp_path):
    voice.disguise(voice.sample_paths()[1], shifted := tmp_path / "Tom & <b>Ana.flac", 4)
    (tmp_path / "empty.wav").touch()
    page.get_by_label("Choose recordings").set_input_files([tmp_path / "empty.wav", shifted])
    expect(page.locator("#findings .verdict")).to_have_text(["refused", "disguised"])
    expect(page.get_by_role("heading", name=shifted.name)).to_be_visible()

    page.reload()
    expect(page.locator("audio")).to_have_count(2)
    seconds = """player => new Promise(done => {
        player.onloadedmetadata = () => done(player.duration);
        player.onerror = () => done(0);
        player.preload = "metadata";
        player.load();
    })"""
    assert all(player.evaluate(seconds) > 2 for player in page.locator("audio").all())
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert "Tom &amp; &lt;b&gt;Ana.flac" in download.value.path().read_text(encoding="utf-8")


def test_devices_are_enrolled_and_an_earlier_recording_is_identified(page, tmp_path):
    microphone.simulate(tmp_path, devices=3, repeats=6, strangers=0)
    page.get_by_label("Choose recordings").set_input_files(
        tmp_path / "questioned/from-phone-02.flac"
    )
    page.get_by_label("Add a folder").set_input_files(tmp_path / "references")
    expect(page.locator("#waiting li")).to_have_count(3)
    page.get_by_role("button", name="Enrol these devices").click()
    expect(page.locator("#findings")).to_contain_text("The recording matches phone-02.")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the library").click()
    assert len(microphone.Library.load(download.value.path()).devices) == 3


def test_a_camera_shortlist_narrows_by_keyboard_alone(page):
    for _ in range(25):
        if page.evaluate("document.activeElement.id") != "demo-catalog":
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#known")).to_be_focused()
    page.keyboard.type("resolution: 4 MP")
    expect(page.locator("#camera .verdict")).to_have_text(("shortlist",))
    page.keyboard.type("\nweight: 1.5 lb\nsize: 127 x 97 mm")
    expect(page.locator("#camera .verdict")).to_have_text("identified")
