"""Where an S3 server is and how to address it, from the settings that the AWS CLI reads."""

import configparser
import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from etl.errors import UsageError

# Aliyun's OSS and Tencent's COS refuse a bucket's name in the path.
BUCKET_IN_HOST = (".aliyuncs.com", ".myqcloud.com")


class Server(NamedTuple):
    endpoint: str | None
    """None for Amazon's own."""
    region: str | None
    is_bucket_in_host: bool


def server() -> Server:
    profile = _profile()

    def stated(key: str, *variables: str) -> str | None:
        return next(filter(None, [*map(os.environ.get, variables), profile.get(key)]), None)

    endpoint = stated("endpoint_url", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    if endpoint and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", endpoint):
        raise UsageError("Write the S3 endpoint as https://HOST or http://HOST:PORT, with no keys.")
    style = re.search(r"addressing_style\s*=\s*(path|virtual)", profile.get("s3", ""))
    is_needed = (urlsplit(endpoint or "").hostname or "").endswith(BUCKET_IN_HOST)
    return Server(
        endpoint and endpoint.rstrip("/"),
        stated("region", "AWS_REGION", "AWS_DEFAULT_REGION"),
        style[1] == "virtual" if style else is_needed,
    )


def _profile() -> dict[str, str]:
    file = os.path.expanduser(os.environ.get("AWS_CONFIG_FILE") or "~/.aws/config")
    name = os.environ.get("AWS_PROFILE") or "default"
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read(file)
    except (configparser.Error, ValueError):  # Its message would quote a line, maybe with a key.
        raise UsageError(f"{file} is not a valid AWS config file.") from None
    section = next(filter(config.has_section, [f"profile {name}", name]), None)
    return dict(config[section]) if section else {}
