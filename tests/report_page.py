"""Reading and working the report's page, through Playwright."""

from pathlib import Path


def listed(page):
    return page.locator("#lines .name bdi").all_text_contents()


def chosen(page):
    return page.text_content("#name bdi")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drawn(page):
    """Wait for the chosen row's pictures."""
    page.wait_for_function("() => document.getElementById('panels').dataset.shows === view.chosen.key")
    return page


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(one => one.getBoundingClientRect().toJSON())")


def in_view(page, selector):
    """Whether there are such elements, each whole on the screen with nothing over its middle."""
    script = """all => all.length > 0 && all.every(one => {
        const { left, right, top, bottom } = one.getBoundingClientRect();
        return right > left && left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight
            && one.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
    })"""
    return page.eval_on_selector_all(selector, script)


def download(page, button):
    with page.expect_download() as started:
        page.click(button)
    return Path(started.value.path()).read_bytes().decode()
