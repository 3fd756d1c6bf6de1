"""Take the manual's picture of each page of the app, on the generated samples: `make pictures`."""

from pathlib import Path

from tests.browser import chromium, new_page, served

FOLDER = Path(__file__).with_name("pictures")
PAGES = {  # The address, and something that shows only once the page is complete.
    "audit": ("image=07_butterfly&method=region-contrast", ".why table"),
    "benchmark": ("page=benchmark", ".leaderboard tbody tr"),
    "meta": ("page=meta", "text=Run the tests"),
    "learn": ("page=learn&lesson=counts&answers=counts:1", ".question"),
    "choose": ("page=choose", ".methods"),
}


def main() -> None:
    with served() as address, chromium() as browser:
        for name, (query, sign) in PAGES.items():
            page = new_page(browser)
            page.goto(f"{address}?{query}")
            page.locator(sign).first.wait_for()
            page.wait_for_timeout(5000)  # Bokeh paints its canvases after the text.
            page.screenshot(path=FOLDER / f"{name}.png")
            page.context.close()


if __name__ == "__main__":
    main()
