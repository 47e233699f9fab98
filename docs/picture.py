"""Makes page.png: the page of all-MiniLM-L6-v2, with one size followed. `make picture` runs it."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import hf_hub_download
from playwright.sync_api import sync_playwright

NAME = "all-MiniLM-L6-v2.onnx"

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), Path(folder, NAME))
    command = [sys.executable, "-m", "shapeinfer", "infer", "--format", "html", NAME]
    (html := Path(folder, "page.html")).write_bytes(subprocess.check_output(command, cwd=folder))
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
    )
    page = browser.new_page(viewport={"width": 1560, "height": 644})
    page.goto(html.as_uri())
    page.locator(".tag .size", has_text="sequence_length").last.click()
    page.click("#zoom-fit")
    page.mouse.move(0, 0)
    page.screenshot(path=Path(__file__).with_name("page.png"))
