import pytest
from pydantic import ValidationError

from cgrs_cli.data.settings import DatasetSettings


def test_settings_survive_json(save, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    own = DatasetSettings(
        path=save("", "my.ratings.csv.gz"),
        test=save("", "test"),
        columns=["Item", "skip", "user"],
        separator="tab",
        encoding="Latin-1",
        time_format="Seconds",
    )
    assert own.columns == {"user": 3, "item": 1, "rating": None, "time": None}
    for settings in (own, DatasetSettings(name="ml100k", min_rating=4)):
        assert DatasetSettings.model_validate(settings.model_dump(mode="json")) in {settings}


@pytest.mark.parametrize(
    ("name", "label"),
    [("ml100k", "ml-100k"), ("Personality2018", "personality-2018"), ("demo", "synthetic-demo")],
)
def test_names(name, label):
    assert DatasetSettings.model_validate(name).label == label


def test_a_file_lends_its_name(save):
    assert DatasetSettings(path=save("", "books.csv.gz")).label == "books"
    assert DatasetSettings(path=save(""), name="Our study").label == "Our study"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "needs a 'name'"),
        ({"name": "ml-100"}, "did you mean 'ml-100k'"),
        ({"name": "ratings.csv"}, "give it as 'path'"),
        ({"name": "ml-1m", "separator": ","}, "'separator' is for your own files"),
        ({"path": __file__, "test": __file__}, "the same file"),
        ({"path": __file__, "columns": ["usr", "item"]}, "did you mean 'user'"),
        ({"path": __file__, "columns": ["user", "rating"]}, "needs a column for the item"),
        ({"path": __file__, "columns": ["user", "item", "item"]}, "twice"),
        ({"path": __file__, "columns": {"user": 0}}, "its number from 1"),
        ({"path": __file__, "encoding": "base64"}, "unknown encoding"),
        ({"path": __file__, "separator": ""}, "should be marks"),
        ({"path": __file__, "time_format": "dd/mm/yyyy"}, "should be a pattern"),
        ({"name": "demo", "min_user_items": 0}, "greater than or equal to 1"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(ValidationError, match=message):
        DatasetSettings(**keys)
