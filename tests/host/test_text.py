import pytest

from prism_host.protocol.frontmatter import split_frontmatter
from prism_host.protocol.text import decode, decode_with_warnings

WESTERN = [
    *("café", "Pay “€5” – café", "it’s fine", "Die Größe ändern", "à côté de l'été", "£5 ± 2°C"),
    *("¿Qué año?", "São João não é ação", "Blåbær på øya", "Hyvää päivää", "È già così"),
]
CYRILLIC = [
    *("Привет", "# Решение\n\nМы храним всё в PostgreSQL.", "Use Redis. Автор: Иван", "да"),
    *("Ні, це їхнє рішення", "- [ ] Купить молоко", "ВАЖНО: не трогать"),
]
ENGLISH = "The worker deploys to staging and reads the logs.\n"


@pytest.mark.parametrize("lines_around", [0, 5, 200])
@pytest.mark.parametrize(
    ("encoding", "samples", "guess"),
    [
        ("cp1252", WESTERN, "Windows-1252"),
        ("cp1251", CYRILLIC, "Windows-1251"),
        *(
            (encoding, [*WESTERN, *CYRILLIC, "日本語のメモ 🙂"], None)
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
        ),
    ],
)
def test_text_is_read_as_it_was_saved_and_a_guess_is_named(encoding, samples, guess, lines_around):
    for sample in samples:
        text = f"{ENGLISH * lines_around}{sample}\n{ENGLISH * lines_around}"
        decoded = decode_with_warnings(text.encode(encoding))
        assert decoded.text == text
        assert [guess in warning for warning in decoded.warnings] == ([True] if guess else [])


@pytest.mark.parametrize(
    ("encoding", "guess", "text"),
    [
        ("shift_jis", "Shift JIS", "# 設計\n\nサーバーは地下にあります。"),
        ("euc_jp", "EUC-JP", "# 設計\n\nサーバーは地下にあります。"),
        ("gbk", "GB 18030", "# 设计\n\n我们的服务器在地下室。数据库每天晚上都会备份。"),
        ("big5", "Big5", "# 設計\n\n我們的伺服器在地下室。資料庫每天晚上都會備份。"),
        ("euc_kr", "EUC-KR", "# 설계\n\n서버는 지하에 있습니다. 매일 밤 백업됩니다."),
        ("koi8_r", "KOI8-R", "# Схема\n\nСервер стоит в подвале. Данные копируются каждую ночь."),
    ],
)
def test_a_sentence_is_enough_to_tell_a_rarer_encoding(encoding, guess, text):
    decoded, (warning,) = decode_with_warnings(text.encode(encoding))
    assert decoded == text
    assert guess in warning


@pytest.mark.parametrize("words", ["Café", "Привет, мир", "日本語 🙂"])
def test_a_stray_byte_spoils_only_itself(words):
    text, (warning,) = decode_with_warnings(f"{words}\nit".encode() + b"\x92s here")
    assert text == f"{words}\nit\ufffds here"
    assert "line 2" in warning


@pytest.mark.parametrize(
    "content",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)), b"a\0bc", b"A note. " * 20 + b" \0"],
)
def test_binary_content_is_no_text(content):
    assert decode(content) == ""


@pytest.mark.parametrize(
    ("text", "frontmatter", "body"),
    [
        ("---\na: 1\n---\nText\n---\n", "a: 1\n", "Text\n---\n"),
        ("\ufeff\r\n--- \r\na: 1\r\n...\r\nText", "a: 1\r\n", "Text"),
        ("---\n---", "", ""),
        ("---\nNever closed", "", "---\nNever closed"),
        ("Text\n---\na: 1\n---\n", "", "Text\n---\na: 1\n---\n"),
    ],
)
def test_frontmatter_is_split_off_and_nothing_is_lost(text, frontmatter, body):
    parts = split_frontmatter(text)
    assert (parts.frontmatter, parts.body, "".join(parts)) == (frontmatter, body, text)
