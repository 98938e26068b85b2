import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cgrs_cli.data import build, cache
from cgrs_cli.data.load import load
from cgrs_cli.data.settings import DatasetSettings
from tests.data.views import pairs, seconds

RATINGS = "1,a,5,1000000000\n2,b,3,1000000001\n"


@pytest.fixture
def builds(monkeypatch):
    calls, real = [], build.build
    monkeypatch.setattr(build, "build", lambda *given: calls.append(given) or real(*given))
    return calls


def test_parallel_jobs_prepare_once_and_get_the_same(builds):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(load, [DatasetSettings(name="demo")] * 4))
    assert len(builds) == 1
    for data in results:
        assert data.description == results[0].description
        assert (pairs(data), seconds(data)) == (pairs(results[0]), seconds(results[0]))
        assert data.titles == results[0].titles


def test_an_edit_that_keeps_size_and_time_is_seen(save, data_dir):
    settings = DatasetSettings(path=save(RATINGS), titles=save("item,title\na,Old\n", "titles"))
    load(settings)
    for path, old, new in [(settings.path, "2,b", "3,b"), (settings.titles, "Old", "New")]:
        before = path.stat()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        data = load(settings)
    assert (data.user_ids, data.titles) == (["1", "3"], ["New", ""])
    assert len(list(data_dir.glob("prepared/*.npz"))) == 1


def test_a_large_file_is_watched_by_its_metadata(read, monkeypatch):
    monkeypatch.setattr(cache, "HASHED_BYTES", 0)
    read(RATINGS)
    assert read(RATINGS + "4,c,1,1000000002\n").user_ids == ["1", "2", "4"]


def test_damage_anywhere_never_changes_the_result(save, builds):
    settings = DatasetSettings(path=save(RATINGS))
    good, place = load(settings), cache.place(settings)
    whole = place.read_bytes()
    flipped = [whole[:at] + b"\x01" + whole[at + 1 :] for at in range(0, len(whole), 23)]
    for damaged in [b"", whole[:-30], *flipped]:
        place.write_bytes(damaged)
        data = load(settings)
        assert (pairs(data), seconds(data)) == (pairs(good), seconds(good))
        assert data.description == good.description
    assert len(builds) > len(flipped) / 2


def test_settings_and_the_cache_need_no_heavy_library(save):
    load(DatasetSettings(path=save(RATINGS)))
    script = f"""if True:
        import sys
        import cgrs_cli.commands.download
        from cgrs_cli.data.settings import DatasetSettings
        settings = DatasetSettings(path={str(save(RATINGS))!r})
        assert "numpy" not in sys.modules
        from cgrs_cli.data.load import load
        assert load(settings).user_ids == ["1", "2"]
        assert not {{"pandas", "pyarrow", "pooch", "requests", "numba"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
