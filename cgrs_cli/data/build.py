"""Preparing a dataset from its source: the generator, a release or a user's files."""

from cgrs_cli.data import releases, synthetic
from cgrs_cli.data.catalogue import Release, Synthetic
from cgrs_cli.data.folder import digest
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.data.prepare import Origin, join, prepare
from cgrs_cli.data.settings import DatasetSettings


def build(settings: DatasetSettings, named: Release | Synthetic | None) -> Interactions:
    if isinstance(named, Synthetic):
        origin = Origin(synthetic.titles(named), synthetic=True)
        return prepare(synthetic.generate(named), settings, origin)
    if named is None:
        return _from_files(settings)
    folder = releases.home(named)
    files = {
        "name": named.name,
        "path": folder / named.ratings_file,
        "titles": named.titles_file and folder / named.titles_file,
        "encoding": named.encoding,
    }
    return _from_files(settings.model_copy(update=files), releases.verify(named), named.citation)


def _from_files(
    settings: DatasetSettings, sha256: str | None = None, citation: str | None = None
) -> Interactions:
    from cgrs_cli.data.reading.ratings import read_ratings
    from cgrs_cli.data.reading.titles import read_titles

    assert settings.path is not None
    rows = read_ratings(settings.path, settings)
    if settings.test:
        rows = join(rows, read_ratings(settings.test, settings))
    titles = read_titles(settings.titles, settings, rows.items.names) if settings.titles else None
    return prepare(rows, settings, Origin(titles, sha256 or digest(settings.path), citation))
