import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real datasets, which their licences keep out of the repository."""
    if not os.environ.get("CGRS_TEST_DATA"):
        pytest.skip("CGRS_TEST_DATA does not name a folder of real datasets")
    return Path(os.environ["CGRS_TEST_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def _offline(tmp_path_factory):
    """Keep every test away from the checkout's data folder and from GroupLens."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CGRS_DATA_DIR", str(tmp_path_factory.mktemp("datasets")))
        patch.setenv("CGRS_MIRROR", str(tmp_path_factory.mktemp("empty-mirror")))
        yield
