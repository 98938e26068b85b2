"""Getting hold of a dataset: from its publisher, or from the mirror that CGRS_MIRROR names."""

import logging
import os
from pathlib import Path
from typing import Any

from cgrs_cli.console import log, progress
from cgrs_cli.data import limits
from cgrs_cli.data.catalogue import Download, Release
from cgrs_cli.data.unpack import by_hand, locate
from cgrs_cli.errors import CgrsError

TIMEOUT_SECONDS = 20
RETRIES = 2


def fetch(dataset: Download, staging: Path) -> Path:
    """The dataset's archive, or a folder of its files. A download is kept in `staging`."""
    mirror = os.environ.get("CGRS_MIRROR", "").strip()
    if mirror and not mirror.lower().startswith(("http://", "https://")):
        if found := locate(dataset, Path(mirror.removeprefix("file://")).expanduser()):
            return found
        lacking = f"neither {dataset.archive} nor a" if isinstance(dataset, Release) else "no"
        raise _failure(dataset, f"CGRS_MIRROR ({mirror}) has {lacking} folder {dataset.name}")
    mirror = mirror.rstrip("/")
    if isinstance(dataset, Release):
        url = f"{mirror}/{dataset.archive}" if mirror else dataset.url
        return _download(dataset, url, dataset.sha256, staging)
    folder_url = f"{mirror}/{dataset.name}" if mirror else dataset.url
    for name, sha256 in dataset.sha256.items():
        _download(dataset, f"{folder_url}/{name}", sha256, staging / dataset.name)
    return staging / dataset.name


def _download(dataset: Download, url: str, sha256: str | None, folder: Path) -> Path:
    import pooch
    import requests

    def refuse_too_large(response: requests.Response, **_: Any) -> None:
        limits.check_size(url, int(response.headers.get("content-length", 0)), limits.FILE_BYTES)

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    name = url.rpartition("/")[2]
    store = pooch.Pooch(
        folder, base_url="", registry={name: sha256}, urls={name: url}, retry_if_failed=RETRIES
    )
    # pooch sets the real total, but ignores a bar whose total is 0.
    with progress(name, total=1, unit="B", unit_scale=True) as bar:
        downloader = pooch.HTTPDownloader(
            progressbar=bar,
            chunk_size=1 << 16,
            timeout=TIMEOUT_SECONDS,
            hooks={"response": refuse_too_large},
        )
        try:
            return Path(store.fetch(name, downloader=downloader))
        except requests.HTTPError as error:
            cause = str(error).partition(" for url")[0]
        except requests.exceptions.SSLError:
            cause = "the server's TLS certificate could not be verified"
        except requests.RequestException as error:
            cause = f"the connection failed or timed out ({type(error).__name__})"
        except ValueError:
            cause = "what arrived does not match the published checksum"
    raise _failure(dataset, f"could not download {url} in {RETRIES + 1} tries: {cause}")


def _failure(dataset: Download, cause: str) -> CgrsError:
    return CgrsError(f"{cause}.\n{by_hand(dataset)}")
