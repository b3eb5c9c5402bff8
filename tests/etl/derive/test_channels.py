"""Where visitors came from, and what they searched for."""

import pytest

from etl.derive.own_domain import add_referrers, site_domain
from tests.logs import line
from tests.parsing import event, picked, read

SITES = {
    "https://m.baidu.com/s?word=tea": ("search", "Baidu", "tea"),
    "https://www.sogou.com/web?query=tea": ("search", "Sogou", "tea"),
    "https://www.so.com/s?q=tea": ("search", "360", "tea"),
    "https://m.sm.cn/s?q=tea": ("search", "Shenma", "tea"),
    "https://so.toutiao.com/search?keyword=tea": ("search", "Toutiao", "tea"),
    "https://cn.bing.com/search?q=green+tea": ("search", "Bing", "green tea"),
    "https://www.google.com/": ("search", "Google", None),
    "https://www.google.com.hk/search?oq=t&q=tea": ("search", "Google", "tea"),
    "android-app://com.google.android.googlequicksearchbox/": ("search", "Google", None),
    "https://www.baidu.com/s?wd=%E5%A4%A9%E6%B0%94": ("search", "Baidu", "天气"),
    "https://www.baidu.com/s?wd=%CC%EC%C6%F8": ("search", "Baidu", "天气"),
    "https://www.baidu.com/s?wd=%D0%A1%CB%B5&ie=gbk": ("search", "Baidu", "小说"),
    "https://www.baidu.com/s?wd=%u5929%u6C14": ("search", "Baidu", "天气"),
    "https://www.baidu.com/s?wd=%3D1%2B1": ("search", "Baidu", "=1+1"),
    "https://www.baidu.com/link?url=x&wd=": ("search", "Baidu", None),
    "https://mp.weixin.qq.com/s/x": ("social", "WeChat", None),
    "https://m.weibo.cn/": ("social", "Weibo", None),
    "https://link.zhihu.com/?q=x": ("social", "Zhihu", None),
    "https://www.xiaohongshu.com/": ("social", "Xiaohongshu", None),
    "https://www.douyin.com/": ("social", "Douyin", None),
    "https://tieba.baidu.com/f?kw=tea": ("social", "Tieba", None),
    "https://www.doubao.com/chat/": ("ai", "Doubao", None),
    "https://kimi.moonshot.cn/": ("ai", "Kimi", None),
    "https://chat.deepseek.com/": ("ai", "DeepSeek", None),
    "https://gemini.google.com/": ("ai", "Gemini", None),
    "https://mail.google.com/": ("referral", None, None),
    "https://notebooklm.google.com/": ("ai", "NotebookLM", None),
    "https://classroom.google.com/": ("referral", None, None),
    "https://metrika.yandex.ru/": ("referral", None, None),
    "https://google.github.io/": ("referral", None, None),
    "android-app://com.pinterest/": ("social", "Pinterest", None),
    "android-app://com.twitter.android": ("social", "X", None),
    "https://www.google.com/url?q=https://example.com/": ("search", "Google", None),
    "https://www.google.de/search?ie=ISO-8859-1&q=k%E4se": ("search", "Google", "käse"),
    "https://search.yahoo.co.jp/search?ei=EUC-JP&p=%C3%E3": ("search", "Yahoo", "茶"),
    "https://www.google.ru/search?ie=windows-1251&q=%F7%E0%E9": ("search", "Google", "чай"),
    "https://google.example.org/?q=tea": ("referral", None, None),
    "https://baidu.com@example.org/": ("referral", None, None),
    "https://例子.中国/": ("referral", None, None),
    "javascript:void(0)": ("direct", None, None),
    "-": ("direct", None, None),
}


def test_each_referrer_has_its_channel_name_and_term():
    events = read("".join(line(referrer=referrer) for referrer in SITES)).events
    found = [(e["channel"], e["referrer_name"], e["search_term"]) for e in events]
    assert dict(zip(SITES, found, strict=True)) == SITES


FROM_BLOG = line(referrer="https://Blog.example.com.cn:8443/")
CHANNELS = {
    "the logged host's domain": ("www.example.com.cn " + FROM_BLOG, {}, {"channel": "internal"}),
    "only the same suffix": ("www.other.com.cn " + FROM_BLOG, {}, {"channel": "referral"}),
    "a host in the settings": (FROM_BLOG, {"hosts": "example.com.cn"}, {"channel": "internal"}),
    "only the same ending": (FROM_BLOG, {"hosts": "ample.com.cn"}, {"channel": "referral"}),
    "an input's host": (FROM_BLOG, {"host": "example.com.cn"}, {"channel": "internal"}),
    "the domain worked out": (FROM_BLOG, {"site_domain": "example.com.cn"}, {"channel": "internal"}),
    "tags beat the referrer": (
        line("/?utm_source=mail&UTM_Campaign=%E6%98%A5+1", referrer="https://weibo.com/"),
        {},
        {"channel": "campaign", "utm_source": "mail", "utm_campaign": "春 1"},
    ),
    "Google's click id": (line("/?gclid=x&utm_campaign=c"), {}, {"channel": "paid", "referrer_name": "Google", "utm_campaign": "c"}),
    "Bing's": (line("/?msclkid=x", referrer="https://www.bing.com/"), {}, {"channel": "paid", "referrer_name": "Bing"}),
    "Baidu's": (line("/?bd_vid=1"), {}, {"channel": "paid", "referrer_name": "Baidu"}),
    "Facebook's is on unpaid links too": (line("/?fbclid=1"), {}, {"channel": "direct"}),
    "Baidu Tongji's tags": (line("/?hmsr=a&hmpl=b&hmcu=c"), {}, {"channel": "campaign", "utm_source": "a", "utm_medium": "b", "utm_campaign": "c"}),
    "Matomo's": (line("/?mtm_campaign=c&mtm_source=a"), {}, {"channel": "campaign", "utm_source": "a", "utm_campaign": "c"}),
    "an assistant's own tag": (line("/?utm_source=chatgpt.com"), {}, {"channel": "ai", "referrer_name": "ChatGPT"}),
    "a format with no referrer": (line().split(' "-"')[0], {}, {"channel": None}),
    "a search on the site": (line("/search?q=spark"), {}, {"site_search": "spark", "search_term": None}),
    "a route is no search": (line("/index.php?s=/home"), {}, {"site_search": None}),
    "the site's own parameter": (line("/?q=a&k=b"), {"search_parameters": "k"}, {"site_search": "b"}),
}  # fmt: skip


@pytest.mark.parametrize(("text", "settings", "expected"), CHANNELS.values(), ids=CHANNELS)
def test_a_channel(text, settings, expected):
    assert picked(event(text, **settings), expected) == expected


def test_the_sites_domain_refers_most_assets_and_is_no_engine():
    hosts = {"www.baidu.com": 90, "other.org": 5, "www.example.com": 3, "blog.example.com": 3}
    assert site_domain(add_referrers({}, hosts)) == "example.com"
    assert site_domain({}) is None
