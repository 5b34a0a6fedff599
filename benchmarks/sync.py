"""Time and peak memory of `cloneapp sync`, by the size of the site: `python -m benchmarks.sync [PAGES…]`."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.published import sitemap
from tests.support import ROOT, free_port, running

# A child's peak starts at its parent's, so the command reports its own.
MEASURED = """
import atexit, re
from cloneapp.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
main()
"""


def write_site(folder: Path, url: str, count: int) -> None:
    """Pages of about 1,500 words. Their theme does not name its text, which is the slower case."""
    words = " ".join(path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("posts/en/*.md"))).split()
    words = [word for word in words if word.isalpha()]
    chance = random.Random(0)
    menu = "".join(f'<li><a href="/posts/{number}/">Post {number}</a></li>' for number in range(40))
    for number in range(count):
        sections = "".join(
            f'<h2 id="part-{part}">Part {part}</h2>'
            + "".join(f"<p>{' '.join(chance.choices(words, k=60))}, <em>at last</em>.</p>" for _ in range(4))
            + "<blockquote>Someone said so.</blockquote><pre><code>print(1)</code></pre>"
            for part in range(6)
        )
        file = folder / "posts" / str(number) / "index.html"
        file.parent.mkdir(parents=True)
        file.write_text(
            f'<html lang="en"><title>Post {number}</title><body><nav><ul>{menu}</ul></nav><div><h1>Post {number}</h1>'
            f'<time datetime="2024-03-04">4 March</time><div>{sections}</div></div><footer>Thanks</footer>',
            encoding="utf-8",
        )
    (folder / "index.html").write_text("<title>A blog</title>")
    (folder / "sitemap.xml").write_text(sitemap(*(f"{url}/posts/{number}/" for number in range(count))))


def time_sync(label: str, site: Path, *arguments: str) -> None:
    (site / "content").mkdir(parents=True, exist_ok=True)
    started = time.perf_counter()
    command = [sys.executable, "-c", MEASURED, "sync", *arguments]
    environment = {**os.environ, "CLONE_SITE": str(site)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    *_, counts, kilobytes = done.stdout.splitlines()
    print(f"  {label}: {time.perf_counter() - started:.1f} s, {int(kilobytes) / 1000:.0f} MB at most ({counts})")


def main() -> None:
    for count in map(int, sys.argv[1:] or (250, 1000)):
        print(f"{count} pages")
        with tempfile.TemporaryDirectory() as temporary:
            folder, port = Path(temporary), free_port()
            url = f"http://127.0.0.1:{port}"
            write_site(folder / "public", url, count)
            time_sync("Folder", folder / "from-folder", str(folder / "public"), "--url", url)
            time_sync("Folder, again", folder / "from-folder")
            server = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(port)]
            with running(server, port, cwd=folder / "public", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
                time_sync("Loopback", folder / "from-web", url)
                time_sync("Loopback, again", folder / "from-web")


if __name__ == "__main__":
    main()
