"""Every release's layout, and the faults of a download, against a loopback server."""

import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from cgrs_cli.commands.download import download
from cgrs_cli.data import fetch, limits
from cgrs_cli.data.catalogue import CATALOGUE, Release
from cgrs_cli.data.load import load
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.errors import CgrsError
from tests.data.views import pairs, seconds

ROWS = "1,10,4,1000000000\n2,20,3.5,1000000060\n"
DAT = {"ratings.dat": ROWS.replace(",", "::"), "movies.dat": "10::Été, L'::A|B\n20::Z: 2::C\n"}
CSV = {
    "ratings.csv": "userId,movieId,rating,timestamp\r\n" + ROWS.replace("\n", "\r\n"),
    "movies.csv": 'movieId,title,genres\r\n10,"Été, L\'",A|B\r\n20,Z: 2,C\r\n',
}
LAYOUTS = {
    "ml-100k": {"u.data": ROWS.replace(",", "\t"), "u.item": "10|Été, L'||0\n20|Z: 2||1\n"},
    "ml-1m": DAT,
    "ml-10m": DAT,
    "personality-2018": {
        "ratings.csv": "useri, movie_id, rating, tstamp \n"
        "1, 10, 4.0, 2001-09-09 01:46:40 \n2, 20, 3.5, 2001-09-09 01:47:40 \n"
    },
}
RELEASES = [name for name, dataset in CATALOGUE.items() if isinstance(dataset, Release)]


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        body = self.server.archives.get(self.path)
        if fault == "silence":
            self.rfile.read()
        elif fault == "busy" or body is None:
            self.send_error(503 if fault else 404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write({"cut": body[:99], "garbled": body[::-1]}.get(fault, body))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.archives, server.faults, server.asked = {}, [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("CGRS_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
        yield server
        server.shutdown()


@pytest.fixture
def publish(server, monkeypatch):
    """Serve a tiny archive in a release's layout, and make it the catalogue's genuine one."""

    def serve(name):
        release, buffer = CATALOGUE[name], io.BytesIO()
        files = {
            file: text.encode(release.encoding) for file, text in LAYOUTS.get(name, CSV).items()
        }
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("../outside.txt", "")
            for file, content in files.items():
                archive.writestr(f"{release.folder or name}/{file}", content)
        body = server.archives[f"/{release.archive}"] = buffer.getvalue()
        sha256 = release.sha256 and hashlib.sha256(body).hexdigest()
        md5 = release.ratings_md5 and hashlib.md5(files[release.ratings_file]).hexdigest()
        monkeypatch.setitem(
            CATALOGUE, name, replace(release, ratings=2, sha256=sha256, ratings_md5=md5)
        )
        return body

    return serve


def cgrs_download(*arguments):
    return CliRunner().invoke(download, list(map(str, arguments)))


def kept(data_dir):
    files = [path for path in data_dir.parent.rglob("*") if path.is_file()]
    return {path.name for path in files if path.suffix not in (".lock", ".npz")}


@pytest.mark.parametrize("name", RELEASES)
def test_every_release(name, publish, server, data_dir):
    body = publish(name)
    data = load(DatasetSettings(name=name))
    assert (pairs(data), seconds(data)) == ([("1", "10"), ("2", "20")], [1e9, 1e9 + 60])
    assert data.titles == (None if name == "personality-2018" else ["Été, L'", "Z: 2"])
    assert data.description.source_sha256 == hashlib.sha256(body).hexdigest()
    assert "doi.org" in data.description.citation
    assert kept(data_dir) == {*LAYOUTS.get(name, CSV), "receipt.json"}
    assert cgrs_download(name).exit_code == 0
    assert len(server.asked) == 1


def test_passing_faults_are_retried(publish, server):
    publish("ml-1m")
    server.faults = ["busy", "cut"]
    assert load(DatasetSettings(name="ml1m")).description.ratings == 2


@pytest.mark.parametrize("name", ["ml-1m", "ml-latest"])
@pytest.mark.parametrize("fault", ["busy", "cut", "garbled", "silence"])
def test_a_lasting_fault_leaves_nothing(name, fault, publish, server, data_dir, monkeypatch):
    publish(name)
    server.faults = [fault] * 3
    if fault == "silence":
        monkeypatch.setattr(fetch, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(CgrsError) as failure:
        load(DatasetSettings(name=name))
    assert f"https://files.grouplens.org/datasets/movielens/{name}.zip" in str(failure.value)
    assert f"cgrs download {name} --from {name}.zip" in str(failure.value)
    assert kept(data_dir) == set()


def test_a_download_past_the_limit_is_refused(publish, monkeypatch):
    publish("ml-1m")
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    assert "larger than the limit" in cgrs_download("ml-1m").stderr


def test_one_failure_does_not_stop_the_rest(publish):
    publish("ml-20m")
    result = cgrs_download("ml1m", "ml20m", "demo")
    assert (result.exit_code, "404" in result.stderr) == (1, True)
    states = [
        line.split()[3] for line in cgrs_download("--list", "ml1m", "ml20m").stdout.splitlines()
    ]
    assert states == ["-", "downloaded"]


@pytest.mark.parametrize("source", ["ml-10m.zip", "unpacked/ml-10M100K", "unpacked", "."])
def test_from_an_archive_or_a_folder(source, publish, save, server, tmp_path):
    zipfile.ZipFile(save(publish("ml-10m"), "ml-10m.zip")).extractall(tmp_path / "unpacked")
    assert cgrs_download("ml10m", "--from", tmp_path / source).exit_code == 0
    assert load(DatasetSettings(name="ml-10m")).description.ratings == 2
    assert server.asked == []


def test_an_archive_put_in_the_data_folder_is_used(publish, server, data_dir):
    data_dir.mkdir()
    (data_dir / "ml-1m.zip").write_bytes(publish("ml-1m"))
    assert load(DatasetSettings(name="ml-1m")).description.ratings == 2
    assert server.asked == []


@pytest.mark.parametrize(("name", "cause"), [("ml-1m", "checksum"), ("ml-10m", "1 rows, not 2")])
def test_altered_copies_are_refused(name, cause, publish, save, tmp_path):
    assert "SHA-256" in cgrs_download(name, "--from", save(publish(name) + b"!", "a.zip")).stderr
    save(DAT["movies.dat"], "movies.dat")
    save("1::10::4::1000000000\n", "ratings.dat")
    assert cause in cgrs_download(name, "--from", tmp_path).stderr


def test_a_changed_release_is_not_trusted_and_download_restores_it(publish, data_dir):
    publish("ml-1m")
    load(DatasetSettings(name="ml-1m"))
    (data_dir / "ml-1m/ratings.dat").write_text("1::10::4::1000000000\n")
    with pytest.raises(CgrsError, match=r"have changed.*cgrs download ml-1m"):
        load(DatasetSettings(name="ml-1m"))
    cgrs_download("ml-1m")
    assert load(DatasetSettings(name="ml-1m")).description.ratings == 2


def test_a_mirror_folder_that_lacks_the_release():
    with pytest.raises(CgrsError, match=r"CGRS_MIRROR .* has neither ml-25m\.zip"):
        load(DatasetSettings(name="ml-25m"))
