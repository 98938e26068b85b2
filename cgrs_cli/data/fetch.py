"""Getting hold of a release: from GroupLens, or from the mirror that CGRS_MIRROR names."""

import logging
import os
from pathlib import Path
from typing import Any

from cgrs_cli.console import log, progress
from cgrs_cli.data import limits
from cgrs_cli.data.catalogue import Release
from cgrs_cli.data.unpack import locate
from cgrs_cli.errors import CgrsError

TIMEOUT_SECONDS = 20
RETRIES = 2


def fetch(release: Release, staging: Path) -> Path:
    """The release's archive or unpacked folder. A download is kept in `staging`."""
    mirror = os.environ.get("CGRS_MIRROR", "").strip()
    if not mirror:
        return _download(release, release.url, staging)
    if mirror.lower().startswith(("http://", "https://")):
        return _download(release, f"{mirror.rstrip('/')}/{release.archive}", staging)
    if found := locate(release, Path(mirror.removeprefix("file://")).expanduser()):
        return found
    cause = f"CGRS_MIRROR ({mirror}) has neither {release.archive} nor a folder {release.name}"
    raise _failure(release, cause)


def _download(release: Release, url: str, staging: Path) -> Path:
    import pooch
    import requests

    def refuse_too_large(response: requests.Response, **_: Any) -> None:
        limits.check_size(url, int(response.headers.get("content-length", 0)), limits.FILE_BYTES)

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.Pooch(
        staging,
        base_url="",
        registry={release.archive: release.sha256},
        urls={release.archive: url},
        retry_if_failed=RETRIES,
    )
    # pooch sets the real total, but ignores a bar whose total is 0.
    with progress(release.archive, total=1, unit="B", unit_scale=True) as bar:
        downloader = pooch.HTTPDownloader(
            progressbar=bar,
            chunk_size=1 << 16,
            timeout=TIMEOUT_SECONDS,
            hooks={"response": refuse_too_large},
        )
        try:
            return Path(store.fetch(release.archive, downloader=downloader))
        except requests.HTTPError as error:
            cause = str(error).partition(" for url")[0]
        except requests.exceptions.SSLError:
            cause = "the server's TLS certificate could not be verified"
        except requests.RequestException as error:
            cause = f"the connection failed or timed out ({type(error).__name__})"
        except ValueError:
            cause = "what arrived does not match the published checksum"
    raise _failure(release, f"could not download {url} in {RETRIES + 1} tries: {cause}")


def _failure(release: Release, cause: str) -> CgrsError:
    return CgrsError(
        f"{cause}.\nGet {release.url} some other way, then run:\n"
        f"  cgrs download {release.name} --from {release.archive}"
    )
