"""Secrets that are known by their own shape, wherever they stand."""

import re
from collections.abc import Iterator

from prism_host.protocol.masking.values import Secret, is_placeholder

# `@` stands for a letter or digit, and `&` for a character of base64.
_TOKENS = {
    "1Password key": r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}|ops_eyJ&{100,}",
    "age key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "Airtable token": r"pat@{14}\.[0-9a-f]{64,}",
    "Alibaba access key": r"LTAI@{16,}",
    "API key": (
        r"sk-(?:(?:ant|proj|svcacct|admin|or|lf)-[\w-]{20,}|@{32,})|(?:gsk_|xai-|pplx-)@{40,}"
        r"|(?:r8_|pnu_|ico-|p8e-|tvly-|rdme_|waka_|CLOJARS_|EZ[AT]K|sbp_|napi_)@{32,}"
        r"|(?:nvapi-|fio-u-|tk-us-|pcsk_|lsv2_(?:pt|sk)_|figd_|sb_secret_)[\w=-]{32,}"
        r"|(?:duffel|shippo)_(?:live|test)_[\w=-]{40,}|sm_(?:aat|pat|sat)_@{16,}"
        r"|s-s4t2(?:ud|af)-@{64,}|FLWSECK(?:_TEST)?-@{12,}(?:-X)?|@{6}_@{29}_mmk"
        r"|[ps]at\.[\w-]{22}\.@{24}\.@{20,}|API-(?=[A-Z]{0,25}\d)[A-Z0-9]{26,}"
    ),
    "Artifactory token": r"AKCp@{60,}|cmVmd@{55,}",
    "Atlassian token": r"AT(?:ATT|CTT)3[\w=-]{40,}|ATBB@{28,}",
    "AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?!@)|(?:ABSK|bedrock-api-key-)&{80,}",
    "Azure secret": r"[\w~.]{3}\dQ~[\w~.-]{31,}",
    "Brevo key": r"x(?:key|smtp)sib-[0-9a-f]{64}-@{16,}",
    "Cloudflare key": r"v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}",
    "Databricks token": r"dapi[0-9a-f]{32,}(?:-\d)?",
    "DigitalOcean token": r"do[opr]_v1_[0-9a-f]{64,}",
    "Discord token": r"[MNO][DTjz]@{22,25}\.[\w-]{6}\.[\w-]{27,}",
    "Docker token": r"dckr_[po]at_[\w-]{24,}",
    "Doppler token": r"dp\.(?:pt|st|sa|ct)\.(?:[\w-]{1,35}\.)?@{40,}",
    "Dynatrace token": r"dt0[cs]\d\d\.@{8,24}\.@{64,}",
    "Facebook token": r"EAA[A-Z]@{90,}",
    "Fly.io token": r"fo1_[\w-]{43,}|fm(?:1[ar]|2)_&{100,}",
    "GitHub token": r"gh[pousr]_@{30,}|github_pat_\w{30,}",
    "GitLab token": (
        r"(?:gl(?:pat|dt|rt|ptt|cbt|ft|ffct|imt|agent|oas|soat)-|GR1348941)[\w-]{20,}"
        r"(?:(?:\.@{2})?\.@{9}\b)?"
    ),
    "Google API key": r"AIza[\w-]{35,}",
    "Google OAuth secret": r"GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}|1//0[\w-]{40,}",
    "Grafana token": r"glc_&{32,}|glsa_@{32}_@{8,}|eyJrIjoi&{60,}",
    "HashiCorp token": r"hv[sbr]\.[\w-]{24,}|@{14}\.atlasv1\.[\w=-]{60,}",
    "Heroku key": r"HRKU-[\w-]{36,}",
    "Hugging Face token": r"(?:hf|api_org)_@{30,}",
    "JSON web token": r"(?<!-)eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]{8,}|ZXlKaGJHY2lPaU&{40,}",
    "Linear key": r"lin_(?:api|oauth)_@{40,}",
    "Mailchimp key": r"[0-9a-f]{32}-us\d\d?\b",
    "Mailgun key": r"(?<!-)key-[0-9a-f]{32}\b",
    "Mapbox token": r"sk\.eyJ[\w-]{20,2000}+\.[\w-]{20,}",
    "Netlify token": r"nf[pcoub]_@{36,}",
    "New Relic key": r"NR(?:AK|II|AA)-[\w-]{27,}",
    "Notion token": r"ntn_@{40,}|secret_@{43}\b",
    "npm token": r"npm_@{36,}",
    "OpenShift token": r"sha256~[\w-]{43,}",
    "PlanetScale token": r"pscale_(?:tkn|pw|oauth)_[\w=-]{32,}",
    "Postman key": r"PMAK-@{24}-@{34,}",
    "Prism token": r"prism_[0-9a-f]{48}(?!@)",
    "Pulumi token": r"pul-[0-9a-f]{40,}",
    "PyPI token": r"pypi-AgE[\w-]{50,}",
    "RubyGems key": r"rubygems_[0-9a-f]{48,}",
    "SendGrid key": r"SG\.[\w-]{16,32}\.[\w-]{30,}",
    "Sentry token": r"sntry[su]_[\w+/=]{60,}",
    "Shopify token": r"shp(?:at|ca|pa|ss)_@{32,}",
    "Slack token": r"(?:xoxe\.)?xox[abcdeoprs]-[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{20,}",
    "Sonar token": r"sq[upa]_[0-9a-f]{40,}",
    "Sourcegraph token": r"sgp_\w{40,}",
    "Square token": r"sq0(?:atp|csp)-[\w-]{22,}",
    "Stripe key": r"[rs]k_(?:live|test|prod)_@{16,}|whsec_&{24,}",
    "Tailscale key": r"tskey-[a-z]{3,8}-[\w-]{20,}",
    "Telegram token": r"(?:bot)?\d{8,12}:AA[\w-]{32,}",
    "Twilio key": r"SK[0-9a-f]{32}(?!@)",
}
# A token may follow `_`, an escape such as `\n`, or a percent-encoded character.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?=[\w.~:/+=-]{15})"
_KINDS = list(_TOKENS)
_TOKEN = re.compile(
    f"{_START}(?:{'|'.join(f'({shape})' for shape in _TOKENS.values())})".replace(
        "@", "[A-Za-z0-9]"
    ).replace("&", "[A-Za-z0-9+/=]"),
    re.ASCII,
)

# Whoever knows the rest of one of these addresses can post to it.
_WEBHOOK = re.compile(
    r"""(?: hooks\.slack\.com/(?:services|workflows|triggers)/
          | discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/
          | \.office\.com/webhook(?:b2)?/
          | hooks\.zapier\.com/hooks/catch/
        )([\w@/-]{12,})""",
    re.VERBOSE | re.ASCII,
)

# Between a key's lines there may be escaped line ends, indentation, quotes and comment marks.
_GAP = r"""(?:[\s"'`,>#*]|\\{1,2}[nr]?|\+\s){0,80}+"""
_BASE64 = "[A-Za-z0-9+/=]"
_PRIVATE_KEY = re.compile(
    rf"""-----?\ ?BEGIN\ [A-Z0-9 ]{{0,30}}PRIVATE\ KEY[A-Z ]{{0,6}}-----?
        (?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,100}}){{0,4}}
        (?:{_GAP}{_BASE64}{{16,}}+)++
        (?: (?:{_GAP}(?:{_BASE64}{{1,80}}+|\.\.\.|…)){{0,6}}
            {_GAP}-----?\ ?END\ [A-Z0-9 ]{{0,50}}-----?
          | {_GAP}[A-Za-z0-9+/]{{2,15}}==?
          | {_GAP}[A-Za-z0-9][a-z]{{0,14}}+[A-Z0-9+/]{_BASE64}{{0,14}}+(?=\r?\n|\\n|\Z)
        )?
      | Private-Lines:\ \d{{1,3}}(?:\s{{1,80}}{_BASE64}{{16,}}+)++""",
    re.VERBOSE,
)


def find_shaped(text: str) -> Iterator[Secret]:
    for match in _PRIVATE_KEY.finditer(text):
        yield Secret(*match.span(), "private key")
    for match in _TOKEN.finditer(text):
        if match.lastindex and not is_placeholder(match[0]):
            yield Secret(*match.span(), _KINDS[match.lastindex - 1])
    for match in _WEBHOOK.finditer(text):
        if not is_placeholder(match[1].rstrip("/").rpartition("/")[2]):
            yield Secret(*match.span(1), "webhook")
