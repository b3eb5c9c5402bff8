"""What sort of thing a request asks for: a page, one of a page's parts, a file, or a secret."""

import polars as pl

ASSETS = ("style", "image", "icon", "download", "robots", "file")
CALLS = ("call", "prefetch", "login", "secret")


def _ending(endings: str) -> str:
    return rf"\.(?:{'|'.join(endings.split())})(?:;[^/]*)?$"


# The first that fits the path wins. What fits none is a page.
BY_PATH = {
    # Articles about files and about APIs are pages.
    "page": [
        r"/(?:wiki|tags?|tagged|topics?|categor(?:y|ies)|packages?|t)/(?:[^/.]*\.js|\.[a-z]+)/?$",
        r"/wiki/[^/]+:[^/]+$",
    ],
    "secret": [
        r"^(?:/+[^/]+){0,2}/+\.(?:env\b|git(?:/|$|config|-credentials)|svn/|hg/|aws/|ssh/|vscode/)",
        r"/\.(?:ds_store|htpasswd|bash_history)$|/(?:wp-config\.[a-z.~_]+|id_rsa|eval-stdin\.php)$",
        r"/etc/passwd$|/actuator/(?:env|heapdump|gateway)",
    ],
    "login": [r"/(?:wp-login\.php|xmlrpc\.php|wlwmanifest\.xml)$"],
    "robots": [r"^/+robots\.txt$"],
    "icon": [r"/(?:favicon|apple-touch-icon)[^/]*\.(?:ico|png|svg)$", _ending("ico webmanifest")],
    "style": [_ending("css js mjs woff woff2 ttf otf eot wasm"), r"/load-(?:styles|scripts)\.php$"],
    "image": [
        _ending("png jpg jpeg gif webp avif svg bmp tif tiff cur heic"),
        r"^/_(?:next/image|vercel/image|image)/?$|^/_ipx/",
    ],
    "download": [
        _ending("zip rar 7z gz tgz bz2 xz zst tar jar war exe msi dmg pkg apk ipa deb rpm iso bin"),
        _ending("whl torrent pdf doc docx xls xlsx ppt pptx csv epub"),
        _ending("mp3 mp4 m4a m4v webm ogg ogv wav flac aac avi mov wmv flv mkv"),
    ],
    "file": [_ending("map txt m4s m3u8 ts vtt swf")],
}
ASSET_PATH = f"(?i){'|'.join(pattern for name in ASSETS for pattern in BY_PATH[name])}"
CALL_PATH = "(?i)" + "|".join(
    [
        r"^/+(?:api[0-9]*|rest|rpc|graphql|wp-json|ajax|healthz?|\.well-known)(?:/|$)",
        r"/(?:api[0-9]*|ajax)/.",
        r"/ajax[0-9a-z_.][^/-]*(?:/|$)|[-_]ajax\.[a-z]+$",
        r"/(?:wp-cron|api|load)\.php$",
        r"/(?:feed|rss2?|atom)/?$|\.(?:json|xml|rss|atom)$|/embed/$",
        r"/(?:socket\.io|sockjs(?:-node)?|signalr|_blazor|_next|__nextjs[^/]*|cdn-cgi)(?:/|$)",
        r"^/+(?:livewire|@vite|@fs|__webpack_hmr|_nuxt|_app|_vercel|_profiler|_wdt)(?:/|$)",
        r"/(?:webresource|scriptresource)\.axd$|/jsi18n/?$",
    ]
)
ABOUT_CALLS = r"(?i)/(?:docs?|reference|tags?|category)/(?:[^/]+/)*(?:api|ajax)/"
CALL_QUERY = (
    r"(?i)[?&](?:feed=(?:rss|atom|comments)|(?:in)?ajax=1|rest_route=|(?:json)?callback=j"
    r"|_rsc=|_data=(?:routes|root)|wc-ajax=|EIO=[0-9]|doing_wp_cron|wordfence_lh=|rsd$)"
)
STATIC_FOLDER = r"(?i)/(?:static|assets?|js|css|dist|build|img|images|media|_next|wp-[a-z]+)/"


def resource_of_url(url: pl.Expr, path: pl.Expr) -> pl.Expr:
    is_call = path.str.contains(CALL_PATH) & ~path.str.contains(ABOUT_CALLS)
    is_called = url.str.contains(CALL_QUERY)
    by_path = [
        pl.when(path.str.contains(f"(?i){'|'.join(patterns)}"), name != "page" or ~is_called).then(
            pl.lit(name)
        )
        for name, patterns in BY_PATH.items()
    ]
    rest = pl.when(is_call | is_called).then(pl.lit("call")).otherwise(pl.lit("page"))
    return pl.coalesce(*by_path, rest)


def with_what_was_logged(rows: pl.DataFrame) -> pl.DataFrame:
    """The host, the answer's type and the request's purpose can say more than the URL."""
    resource, content = pl.col("resource"), pl.col("content_type")

    def correct(rows: pl.DataFrame, condition: pl.Expr, name: str) -> pl.DataFrame:
        return rows.with_columns(resource=pl.when(condition).then(pl.lit(name)).otherwise(resource))

    is_page = resource == "page"
    if rows["content_type"].null_count() < rows.height:
        # An error or a redirect is HTML whatever was asked for. So is an app's answer to a script
        # that is missing, which is why those in the usual folders stay as they are.
        is_sent = pl.col("status").is_in([200, 206])
        is_html = is_sent & (content == "text/html") & ~pl.col("path").str.contains(STATIC_FOLDER)
        rows = correct(rows, is_html & resource.is_in(["style", "image", "file"]), "page")
        for name, types in {
            "image": "^image/",
            "style": "css$|script$|^font/",
            "download": "/(?:pdf|zip)$",
            "call": "json$|^text/(?:event-stream|x-component)$",
        }.items():
            rows = correct(rows, is_page & is_sent & content.str.contains(types), name)
    if rows["purpose"].null_count() < rows.height:
        # A page that was prerendered is one that the browser is nearly sure to show.
        is_prefetch = pl.col("purpose").str.contains("(?i)^(?:prefetch|preview|1$)")
        is_prefetch &= ~pl.col("purpose").str.contains("prerender", literal=True)
        rows = correct(rows, is_page & is_prefetch, "prefetch")
    if rows["host"].null_count() < rows.height:
        rows = correct(rows, is_page & pl.col("host").str.starts_with("api."), "call")
    return rows.with_columns(
        is_asset=resource.is_in(ASSETS).fill_null(False),
        is_call=resource.is_in(CALLS).fill_null(False),
    )
