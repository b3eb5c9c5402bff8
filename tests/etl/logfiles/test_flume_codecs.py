"""The files are written by Hadoop's own codecs, called as Flume's HDFS sink calls them."""

import shutil
import subprocess

import pytest

from etl.logfiles.content import Content
from tests.logs import numbered

# The third is more than a codec compresses at once.
BATCHES = [
    b"",
    numbered(3).encode(),
    numbered(4000, start=3).encode(),
    b"",
    numbered(2, 4003).encode(),
]


@pytest.fixture
def compressed(spark):
    def compress(name, batches):
        jvm = spark._jvm
        codec = getattr(jvm.org.apache.hadoop.io.compress, f"{name}Codec")()
        codec.setConf(spark.sparkContext._jsc.hadoopConfiguration())
        sink = jvm.java.io.ByteArrayOutputStream()
        stream = codec.createOutputStream(sink)
        for batch in batches:
            stream.write(batch)
            stream.finish()
            stream.resetState()
        return bytes(sink.toByteArray())

    return compress


@pytest.mark.parametrize("codec", ["Snappy", "Default"])
@pytest.mark.parametrize("first", [0, 1, 2])
def test_every_byte_is_read(compressed, site, codec, first):
    with Content(str(site.write("FlumeData.1", compressed(codec, BATCHES[first:])))) as content:
        assert content.read(1 << 30) == b"".join(BATCHES[first:])
        assert content.damage is None


@pytest.mark.parametrize("codec", ["Snappy", "Default"])
def test_a_file_that_is_cut_short_waits_until_it_is_whole(compressed, site, codec):
    whole = compressed(codec, BATCHES)
    site.write("FlumeData.1.tmp", whole[: len(whole) // 2])
    assert "cut short" in site.clean(status=1)["problems"][0]
    site.write("FlumeData.1.tmp", whole)
    site.clean()
    assert site.query("SELECT count(*), count(DISTINCT url) FROM events") == [(4005, 4005)]


def test_a_damaged_snappy_block_is_refused(compressed, site):
    whole = compressed("Snappy", BATCHES)
    site.write("FlumeData.1", whole[:5000] + b"\xff" * 50 + whole[5050:])
    assert "It is damaged" in site.clean(status=1)["problems"][0]


def test_hadoops_lz4_is_named(compressed, site):
    site.write("FlumeData.1", compressed("Lz4", BATCHES))
    assert "Hadoop's LZO or LZ4 codec" in site.clean(status=1)["problems"][0]


@pytest.mark.skipif(not shutil.which("lzop"), reason="lzop is not installed")
def test_lzo_is_named(site):
    site.write("FlumeData.1", subprocess.check_output(["lzop"], input=BATCHES[1]))
    [problem] = site.clean(status=1)["problems"]
    assert "compressed with LZO" in problem
    assert "log-format" not in problem


@pytest.mark.parametrize("start", [b"x^", b"\0", b"\0" * 3, b"\0" * 7, b"\0" * 4095])
def test_text_is_not_taken_for_either(site, start):
    with Content(str(site.write("a.log", start + BATCHES[1]))) as content:
        assert content.read(1 << 20) == start.lstrip(b"\0") + BATCHES[1]
