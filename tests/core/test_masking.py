"""Which texts are masked. `tests/site/test_secrets.py` checks that every door masks them."""

import random
import string

import pytest

from prism_host.protocol.masking import marked_kinds, mask_json, mask_secrets

_chance = random.Random(8)


def made(length, alphabet=string.ascii_letters + string.digits):
    """Secrets are made here, so that no scanner takes this file for a leak."""
    return "".join(_chance.choices(alphabet, k=length))


def hexadecimal(length):
    return made(length, "0123456789abcdef")


KEY_LINES = "\n".join(made(64) for _ in range(3))
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
SHAPED = [
    *(
        prefix + made(length)
        for prefix, length in {
            "ghp_": 36, "github_pat_": 82, "glpat-": 20, "glrt-": 20, "sk-": 48, "AIza": 35,
            "sk-ant-api03-": 95, "sk-proj-": 120, "xoxb-1234567890-": 24, "xapp-1-A012-": 40,
            "sk_live_": 24, "sk_test_": 24, "whsec_": 32, "hf_": 34, "npm_": 36, "gsk_": 52,
            "pypi-AgEIcHlwaS5vcmc": 60, "GOCSPX-": 28, "ya29.": 60, "hvs.": 90, "lin_api_": 40,
            "dckr_pat_": 27, "ATATT3": 180, "dp.pt.": 43, "glc_": 60, "ntn_": 46, "AKCp": 69,
            "123456789:AA": 33, "abc8Q~": 34, "pscale_pw_": 40, "tskey-auth-": 40, "LTAI": 20,
        }.items()
    ),
    *(
        prefix + hexadecimal(length)
        for prefix, length in {
            "prism_": 48, "dop_v1_": 64, "shpat_": 32, "dapi": 32, "SK": 32, "pul-": 40,
            "rubygems_": 48, "sntryu_": 64, "key-": 32, "squ_": 40,
        }.items()
    ),
    "AKIA" + made(16, string.ascii_uppercase),
    f"SG.{made(22)}.{made(43)}",
    f"eyJ{made(20)}.eyJ{made(40)}.{made(43)}",
    f"{BEGIN}\n{KEY_LINES}\nab12\n{END}",
    f"{BEGIN}\n{KEY_LINES}",
    f"{BEGIN}\n{KEY_LINES}\nQw==\n{END}".replace("\n", "\\n"),
    f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n{KEY_LINES}\n{END}",
]  # fmt: skip

# `§` is where the secret stands. Here even a plain word is one.
ANY_PASSWORD = r"""
DB_PASSWORD=§
export PGPASSWORD='§' && psql
Set SMTP_PASS=§ in the unit file.
docker run -e MYSQL_ROOT_PASSWORD=§ mysql
      - POSTGRES_PASSWORD=§
JWT_SECRET=§
DB_PASSWORD_PROD="§"
$env:DB_PASSWORD = "§"
ENV DB_PASSWORD §
{"user":"app","password":"§"}
{\"password\": \"§\"}
auth: { user: "bob", pass: "§" }
{'dbPassword': '§', 'port': 5432}
  password: §
  POSTGRES_PASSWORD: § # for staging
password: |⏎  §
- name: DB_PASSWORD⏎  value: §
{"name": "DB_PASSWORD", "value": "§"}
password = §
client_secret = "§"
spring.datasource.password=§
<password>§</password>
<add key="ClearTextPassword" value="§" />
<user name="app" password="§"/>
'password' => '§',
password := "§"
const dbPassword: string = "§";
os.environ["DB_PASSWORD"] = "§"
connect(host="db", password="§")
password: ${DB_PASSWORD:-§}
Server=db;User Id=sa;Password=§;Encrypt=true
Driver={SQL};Uid=sa;Pwd=§;
host=db user=app password=§ dbname=app
jdbc:postgresql://db:5432/app?user=app&password=§&ssl=true
postgres://app:§@db/app
redis://:§@cache:6379/0
smtp://bob@example.com:§@mail.example.com:587
https://bob:§@example.com/a?email=bob@example.com
app:§@tcp(db:3306)/app
jdbc:oracle:thin:scott/§@db:1521/app
db.example.com:5432:app:app:§
machine example.com login bob password §
requirepass §
NEO4J_AUTH=neo4j/§
CREATE ROLE app WITH LOGIN PASSWORD '§';
CREATE USER app IDENTIFIED BY '§';
curl -u admin:§ https://example.com
curl https://example.com \⏎  --user "admin:§"
mysql -u root -p§ app
sshpass -p § ssh host
docker login -u bob -p § registry.example.com
echo "§" | docker login --password-stdin
redis-cli -h cache -a § ping
sqlcmd -U sa -P '§'
tool --password=§
tool --user bob --password §
kubectl create secret generic db --from-literal=password=§
java -Ddb.password=§ -jar app.jar
requests.get(url, auth=("bob", "§"))
"""
# Here a plain word would be prose.
STRONG_PASSWORD = """
The staging password is §.
password: §, user: bob
REDIS_AUTH=§
Log in with password: § and change it.
**Password:** `§`
| password | § |
define('DB_PASSWORD', '§');
os.getenv("DB_PASSWORD", "§")
source.setPassword("§");
openssl rsa -passin pass:§
"""
ANY_TOKEN = r"""
AWS_SECRET_ACCESS_KEY=§
aws_secret_access_key = §
aws configure set aws_secret_access_key §
DATADOG_API_KEY: §
STRIPE_KEY=§
SECRET_KEY_BASE=§
API key: §
apiKey: "§",
"refresh_token": "§"
//registry.example.com/:_authToken=§
"auth": "§"
Authorization: Bearer §
curl -H 'authorization: Basic §' example.com
{"Authorization": "Token §"}
Authorization: §
X-Api-Key: §
PRIVATE-TOKEN: §
Cookie: theme=dark; sessionid=§; lang=en
send Bearer § with it
https://example.com/a?access_token=§&page=2
https://example.blob.core.windows.net/a?sv=2024&sig=§
AccountName=app;AccountKey=§;EndpointSuffix=core.windows.net
https://§@git.example.com/team/app.git
vault login --token §
first line\nAPI_TOKEN=§\nlast line
"""
HARMLESS = r"""
the task-runner-for-nightly-builds-and-other-chores
call prism_remember at commit ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12
Fixed the expired token: 3f2a9c1
cache_key: 9fceb02d0ae598e95dc970b74767f19372d61af8
http://localhost:3000?email=bob@example.com
http://localhost:8000/@someone
http://localhost:${PORT}/users/bob@example.com
http://[::1]:8000/@someone
ssh://git@example.org:22/team/repo
docker://registry:5000/app@sha256:9fceb02d0ae598e95dc970b74767f193
https://example.com/list?page_token=CgsI4uS9qAYQwLvxBw2&key=name
postgres://app:${PASSWORD}@db/app
postgres://app:$DB_PASSWORD@db/app
postgres://user:password@host/db
postgres://app:<password>@db/app
postgres://{user}:{password}@{host}/db
DB_PASSWORD=
DB_PASSWORD=⏎DB_HOST=localhost
DB_PASSWORD=""
DB_PASSWORD=********
DB_PASSWORD=changeme
DB_PASSWORD=<your password>
DB_PASSWORD=$(cat /run/secrets/db)
DB_PASSWORD=%DB_PASSWORD%
DB_PASSWORD_FILE=/run/secrets/db
PWD=/home/bob/app
API_KEY=your-api-key-here
API_KEY=...
OPENAI_API_KEY=sk-...
GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
SLACK_TOKEN=xoxb-your-bot-token
token: ${{ secrets.GITHUB_TOKEN }}
password: "{{ vault_db_password }}"
password: !secret db_password
password: op://vault/db/password
password: required
password: str
  password: string;
  password: hashedPassword,
password: Optional[str] = None
private_key: Ed25519PrivateKey
token = b64encode(login).decode()
Options to pass to `httpx2.request`.
The --user and --password options go together.
credentials: "same-origin"
id-token: write
secretName: db-credentials
existingSecret: db-credentials
password = os.environ["DB_PASSWORD"]
SECRET_KEY = env("SECRET_KEY")
SECRET_KEY=os.environ["SECRET_KEY"]
password = settings.DB_PASSWORD
const token = await getToken();
apiKey: process.env.API_KEY,
    self.password = password1
login(user=user, password=typed)
password = input("Your password: ")
getpass("Password: ") + "x"
fields = ("password", "password2", "email")
if password == confirmation:
RESET_PASSWORD = "reset_password"
"password": "Enter your password"
"password": {"type": "string"}
<input type="password" name="password" autocomplete="new-password">
max_tokens=4096 token_count: 1234567 PASSWORD_MIN_LENGTH=12
"eos_token": "<|endoftext|>"
primary_key=True sort_key="created_at" key: user-42
public_key = "MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbL"
Authorization: Bearer <token>
Authorization: Bearer $TOKEN
Authorization: Bearer YOUR_ACCESS_TOKEN
Use Bearer authentication, not Basic authentication.
Authorization: Bearer tokens are checked by the gateway.
The password is stored in the vault, and the token is base64-encoded.
The password is argon2id hashed. Password: at least 12 characters.
Decision on the password: rotate it every quarter.
The secret: keep functions small.
Second pass: 1200 rows. Tests pass: 12/12.
Use --password to give one, or --token instead.
mysql -u root -p app
curl -u "$USER:$PASSWORD" https://example.com
docker run -p 8080:80 -u 1000:1000 app
mkdir -p build/output
https://hooks.slack.com/services/T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX
A key starts with -----BEGIN PRIVATE KEY----- and its last line is -----END PRIVATE KEY-----.
"""


def lines(table):
    return [line.replace("⏎", "\n") for line in table.strip("\n").split("\n")]


def is_masked_alone(template, secret):
    """The secret is gone, all around it stays, and masking again changes nothing."""
    masked, warnings = mask_secrets(template.replace("§", secret))
    expected = [template.replace("§", f"[masked {kind}]") for kind in marked_kinds(masked)]
    return [masked] == expected and len(warnings) == 1 and mask_secrets(masked) == (masked, [])


@pytest.mark.parametrize(
    ("templates", "secrets"),
    [
        (["before § after", "TOKEN_§", "first\\n§", '{"a": "§"}', "(§)", "X=§"], SHAPED),
        (lines(ANY_PASSWORD), ["swordfish", "hunter2", "Tr0ub4dor!x", "p@ss/w0rd$1", made(24)]),
        (lines(STRONG_PASSWORD), ["hunter2", "Tr0ub4dor!x", "S3cr3t-Pa55", made(24)]),
        (lines(ANY_TOKEN), [made(40), made(20), hexadecimal(32), hexadecimal(64)]),
        (["amqp://app:§@mq/a"], ["a@b", "a/b", "$ecret", "$3cr3t", "a#b?c", "a:b", "12/ab@c!"]),
        (['password = "§"'], ["correct horse battery staple", "123456", 'a\\"b1c', "пароль123"]),
        (["Use password: § here"], ["correct-horse-battery", "Summer-2024", "Xy7(ab9z", "x9[kq2!"]),
        (["  DB_PASSWORD: §", "DB_PASSWORD=§"], ["my_secret_pw", "MySecretPassword", "a.b9Zq.c"]),
        (["AWS_SECRET_ACCESS_KEY=§"], ["wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY"]),
        (["https://hooks.slack.com/services/§ posts"], [f"T0123ABCD/B0456EFGH/{made(24)}"]),
        (["https://discord.com/api/webhooks/§"], [f"123456789012345678/{made(68)}"]),
    ],
)
def test_a_secret_is_masked_and_nothing_else(templates, secrets):
    wrong = [
        (template, secret, mask_secrets(template.replace("§", secret))[0])
        for template in templates
        for secret in secrets
        if not is_masked_alone(template, secret)
    ]
    assert wrong == []


def test_prose_code_and_placeholders_are_left_alone():
    changed = [mask_secrets(text) for text in lines(HARMLESS) if mask_secrets(text) != (text, [])]
    assert changed == []


def test_a_key_without_its_last_line_ends_where_the_prose_begins():
    masked, _ = mask_secrets(f"{BEGIN}\n{KEY_LINES}\nQyNTU\n\nThen we deployed.")
    assert masked == "[masked private key]\n\nThen we deployed."


def test_any_mixture_is_masked_once_and_for_all():
    chance = random.Random(1)
    pieces = [*lines(ANY_PASSWORD + ANY_TOKEN + HARMLESS), *SHAPED]
    for _ in range(500):
        text = chance.choice([" ", "\n", ",", ""]).join(chance.sample(pieces, 4))
        masked, _ = mask_secrets(text.replace("§", chance.choice(["hunter2", SHAPED[0]])))
        assert mask_secrets(masked) == (masked, [])


def test_json_is_masked_at_any_depth_and_by_its_keys():
    token = SHAPED[0]
    harmless = {"password_policy": "strict", "token": None, "key": "DB_PASSWORD", "secret": True}

    masked, warnings = mask_json(
        {
            token: [{"note": token}, 7],
            "db": {"password": "swordfish", "pin_password": 123456},
            "env": [{"name": "DB_PASSWORD", "value": "swordfish"}, harmless],
        }
    )

    assert masked == {
        "[masked GitHub token]": [{"note": "[masked GitHub token]"}, 7],
        "db": {"password": "[masked password]", "pin_password": "[masked password]"},
        "env": [{"name": "DB_PASSWORD", "value": "[masked password]"}, harmless],
    }
    assert len(warnings) == 2
    assert mask_json(masked) == (masked, [])
