import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from leadhive import paths
from leadhive.config.json_schema import FILE_NAME, json_schema
from tests.support import manual
from tests.support.command import leadhive

PUBLISHED = Path(__file__).parents[2] / "docs" / FILE_NAME


def complaints(text):
    # By way of JSON, since an editor takes a date for text.
    values = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.json_path for error in Draft202012Validator(json.loads(PUBLISHED.read_text())).iter_errors(values)]


def test_the_published_schema_is_the_present_one():
    assert PUBLISHED.read_text() == json_schema(), f"Run: python -m leadhive.config.json_schema > docs/{FILE_NAME}"
    Draft202012Validator.check_schema(json.loads(json_schema()))


def test_the_demo_the_manual_and_every_short_form_pass():
    texts = [file.read_text() for file in paths.DEMO_CONFIG.rglob("*.yml")]
    texts += [manual.example("tutorial.md", "scorers:"), manual.example("../README.md", "scorers:")]
    texts += ["{staging: 's3://b/x', exports: {url: /x}, retry_delay: 30s, session_settings: {a.b: 1}}"]
    assert [complaints(text) for text in texts] == [[]] * len(texts)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("databse: x", "$"),
        ("retry_delay: soon", "$.retry_delay"),
        ("sources: {a: {table: t, holds: dayly, id: i}}", "$.sources.a.holds"),
        ("scorers: {a: {source: s, label: y, features: {x: numeric}}}", "$.scorers.a.features.x"),
        ("tags: {a: {kind: statistic, source: s, aggregate: total}}", "$.tags.a"),
    ],
)
def test_a_mistake_is_found_at_its_place(text, place):
    assert complaints(text) == [place]


def test_init_points_the_editor_to_the_schema(tmp_path):
    leadhive("init", tmp_path)
    assert (tmp_path / FILE_NAME).read_text() == json_schema()
    firsts = {file.read_text().splitlines()[0] for file in tmp_path.glob("*.yml")}
    assert firsts == {f"# yaml-language-server: $schema={FILE_NAME}"}
