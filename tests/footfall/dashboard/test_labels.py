import pytest

from footfall.dashboard.labels import label


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("192.0.2.1", "[address]"),
        ("/whois/198.51.100.7/history", "/whois/[address]/history"),
        ("who is 203.0.113.9:8080", "who is [address]:8080"),
        ("/ip%20198.51.100.7", "/ip%[address]"),
        ("192.0.2.1.nip.example", "[address].nip.example"),
        ("ec2-192-0-2-1.compute.example.com", "ec[address].compute.example.com"),
        ("[2001:db8::7]", "[[address]]"),
        ("/lookup/2001:0DB8:0:0:0:0:0:7", "/lookup/[address]"),
        ("/lookup/2001%3Adb8%3A%3A7", "/lookup/[address]"),
        ("ip:2001:db8::7", "ip[address]"),
        ("::ffff:198.51.100.7", "::ffff:[address]"),
        ("/cart;jsessionid=8F3A11", "/cart;jsessionid=[id]"),
        ("/r/visitor_id=abc-1/x", "/r/visitor_id=[id]/x"),
    ],
)
def test_addresses_and_ids_are_hidden(text, shown):
    assert label(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "/jquery-3.7.1.min.js",
        "/2013/09/18/post-1-2-3-4.html",
        "/13-09-18-06/",
        "/releases/1.2.3.4/",
        "/app/v2.0.0.1/",
        "std::vector",
        "Face::add",
        "meeting at 12:30:45",
        "/sale-50%",
        "=1+1",
        "天气",
    ],
)
def test_other_text_is_unchanged(text):
    assert label(text) == text


def test_long_texts_are_cut_but_stay_distinct():
    first, second = (label("/" + "a" * 8000 + end, "secret") for end in "12")
    assert first != second
    assert len(first) < 320


def test_texts_that_hide_different_addresses_stay_distinct():
    assert label("/app/1.2.3.4/", "secret") != label("/app/2.0.0.1/", "secret")
    assert label("/app/1.2.3.4/", "secret") != label("/app/1.2.3.4/", "another")


def test_an_address_is_hidden_even_where_the_cut_would_split_it():
    assert "198.51" not in label("/" + "x" * 290 + "198.51.100.7" + "x" * 50)
