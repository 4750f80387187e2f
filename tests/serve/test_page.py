"""The page in headless Chromium, against the real service."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.library import article

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser, service):
    page = browser.new_page()
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(str(service.base_url))
    page.get_by_label("This service needs its token").and_(page.locator("input")).fill("secret")
    page.keyboard.press("Enter")
    expect(page.locator("#library")).to_contain_text("articles")
    yield page
    page.close()
    assert errors == []
    assert all(url.removeprefix("blob:").startswith(str(service.base_url)) for url in requests)


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_text()


def test_a_review_is_written_opened_edited_and_exported(page):
    sketch = f"# Control `{MARKUP}`\n- bed nets reduce malaria transmission\n- resistance to artemisinin"
    page.get_by_label("What do you want to review?").fill(sketch)
    page.keyboard.press("Control+Enter")
    nets = page.locator("details.statement", has_text="Insecticide treated bed nets").first
    nets.locator("summary").press("Enter")
    expect(nets.locator("blockquote")).to_contain_text("Much about malaria remains to be learned.")
    expect(nets.get_by_role("link", name="Bed nets")).to_have_attribute(
        "href", "https://pubmed.ncbi.nlm.nih.gov/201/"
    )
    expect(page.locator("#review-result")).to_contain_text(MARKUP)

    other = nets.locator(".alternative q").first.inner_text()
    nets.get_by_role("button", name="Use this").first.click()
    expect(nets.locator("summary q")).to_have_text(other)
    assert other in downloaded(page, "Export")

    nets.locator("summary").click()
    nets.get_by_role("button", name="Drop this statement").click()
    assert "Insecticide treated" not in downloaded(page, "Export")
    page.get_by_role("button", name="Undo").click()
    expect(nets).to_be_visible()


def test_search_shows_works_no_evidence_and_errors_on_a_narrow_screen(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="Search").click()
    for claim, shown in [
        ("dopamine neurons signal reward", "Dopamine"),
        ("quasar redshift", "No evidence"),
        (f"dopamine neurons signal {'q' * 200}", f"has these words: {'q' * 200}"),
        ("x" * 10_001, "at most"),
    ]:
        page.get_by_label("Which papers do people cite for this?").fill(claim)
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#search-result")).to_contain_text(shown)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_an_article_is_tagged_and_its_markup_stays_text(page, tmp_path):
    escaped = MARKUP.replace("<", "&lt;")
    results = f"<sec><title>Results</title><p>The 𝛽 strain {escaped} grew faster (Fig. 2A).</p></sec></body>"
    (tmp_path / "article.xml").write_text(article(7, "rice").replace("</body>", results))
    page.get_by_role("link", name="Experiments").click()
    page.get_by_label("Or drop a JATS file here").set_input_files(tmp_path / "article.xml")
    expect(page.locator(".prose")).to_contain_text(f"The 𝛽 strain {MARKUP} grew faster")
    expect(page.locator(".experiment h3")).to_contain_text("2A")
    assert page.locator("img").count() == 0
    assert "grew faster" in downloaded(page, "Download")
