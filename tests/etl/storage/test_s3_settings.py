"""No test here opens a connection."""

import os

import pytest

from etl.errors import UsageError
from etl.storage.s3_settings import server

OSS = "https://s3.oss-cn-hangzhou.aliyuncs.com"
CONFIG = """
[default]
region = eu-west-1

[profile own]
endpoint_url = https://store.example.com/
s3 =
    addressing_style = virtual
"""


@pytest.fixture(autouse=True)
def config(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(file := tmp_path / "config"))
    file.write_text(CONFIG)
    return file


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, (None, "eu-west-1", False)),
        ({"AWS_DEFAULT_REGION": "a"}, (None, "a", False)),
        ({"AWS_DEFAULT_REGION": "a", "AWS_REGION": "b"}, (None, "b", False)),
        ({"AWS_PROFILE": "own"}, ("https://store.example.com", None, True)),
        ({"AWS_ENDPOINT_URL": "http://[::1]:9000"}, ("http://[::1]:9000", "eu-west-1", False)),
        ({"AWS_ENDPOINT_URL": "http://a", "AWS_ENDPOINT_URL_S3": OSS}, (OSS, "eu-west-1", True)),
    ],
)
def test_variables_come_before_the_profile(monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert server() == expected


def test_a_broken_config_file_is_named_and_not_quoted(config):
    config.write_text("aws_secret_access_key = hunter2")
    with pytest.raises(UsageError, match="not a valid AWS config") as raised:
        server()
    assert "hunter2" not in str(raised.value)
