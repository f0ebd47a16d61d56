"""What is learnt from a finding and its code, and where it is then masked."""

import pytest

from rbtui.core.progress import finish
from rbtui.core.records import Finding
from rbtui.core.secrets.masking import Mask
from rbtui.flows.masking import learn_mask
from tests.support.git import Repo
from tests.support.records import add_pr, add_review

GITLEAKS = {"message": "generic-api-key has detected secret for file x.", "producer": "gitleaks"}
# Each line with an @ holds the value. The first line is flagged.
CODE = [
    ("a.py", 'password = "@"'),
    ("a.py", "password: str = '@'  # it's for the shop"),
    ("a.py", 'connect(host="db.example", user="shop", password="@", mode="fast")'),
    ("a.py", 'SECRET_KEY = os.environ.get("SECRET_KEY", "@")'),
    ("a.py", 'key = os.getenv("DB_PASSWORD", "@")'),
    ("a.py", "app.config['SECRET_KEY'] = b'@'"),
    ("a.py", 'settings = {"user": "shop", "password": "@", "mode": "fast"}'),
    ("a.py", 'if "@" == password:'),
    ("a.py", 'if password == "@":'),
    ("a.py", 'connect(host="prod-db01", user="svc001", password="@")'),
    ("a.py", 'password = (\n    "@"\n)'),
    ("a.py", 'SECRET = """\n@\n"""'),
    ("a.py", 'url = "postgres://shop:@%db.example/shop"'),
    ("a.py", 'login("@")'),
    ("a.py", 'token = jwt.encode(claims, "@", algorithm="HS256")'),
    ("a.py", 'db = connect(\n    a=1,\n    b=2,\n    c=3,\n    password="@",\n)'),
    ("a.go", 'const apiKey string = "@"'),
    ("a.go", "token := `@`"),
    ("a.js", "const token = process.env.TOKEN || '@';"),
    ("A.java", 'source.setPassword("@");'),
    ("A.java", 'props.put("password", "@");'),
    ("A.java", 'DriverManager.getConnection(url, user,\n    "@");'),
    ("A.java", 'String password =\n    "@";'),
    ("A.cs", 'var db = "Server=db.example;User Id=shop;Password=@;";'),
    ("a.c", '#define PASSWORD "@"'),
    ("a.rs", 'const KEY: &\'static str = "@";'),
    ("a.rb", "secret = <<~TEXT\n  @\nTEXT"),
    ("a.php", "$db = ['user' => 'shop', 'pass' => '@'];"),
    ("a.sh", "export DB_PASSWORD=@"),
    ("a.sh", "mysql -u shop -p@ shop"),
    ("a.sql", "CREATE USER shop IDENTIFIED BY '@';"),
    (".env", "DB_PASSWORD=@ # for the shop"),
    (".env", "STRIPE=@"),
    (".env", "DATABASE_URL=postgres://shop:@%db.example/shop"),
    ("a.yaml", "  password: @"),
    ("a.yaml", "  - POSTGRES_PASSWORD=@"),
    ("a.yaml", "secret: |\n  @\nmode: fast"),
    ("a.yaml", "- name: DB_PASSWORD\n  value: @"),
    ("a.json", '  "clientSecret": "@",'),
    ("a.properties", "spring.datasource.password = @"),
    ("a.xml", "<password>@</password>"),
    ("a.xml", '<add key="DbPassword" value="@" />'),
    ("Dockerfile", "ENV DB_PASSWORD @"),
    (".netrc", "machine db.example login shop password @"),
]
PROSE = [
    "Possible hardcoded password: '@'",
    "The database password `@` is committed to the repository.",
    'Hard-coded credential "@" should come from the environment.',
    "DB_PASSWORD is hardcoded to '@'.",
    '`db_password = "@"` puts a live secret in the code.',
    "The password @ is checked in. Rotate it.",
    "Leaked API key: @",
    "The default credentials admin/@ are in the seed data.",
    "Seeds hardcoded passwords for the shop: '@'.",
    "Found verified result\nDetector Type: Stripe\nRaw result: @",
]
ORIGINS = [
    {"message": 'Possible hardcoded password assigned to: "db"', "rule": "S105"},
    {"message": "Potential hardcoded credentials", "rule": "G101", "producer": "gosec"},
    {"message": "Look at this", "cwe": "CWE-798"},
    {"message": "Look at this", "rule": "CWE-798"},
    {"message": "Look at this", "rule": "generic.secrets.security.detected-generic-secret"},
    {"message": "Found unverified Postgres result", "producer": "TruffleHog"},
    {"message": "Artifact: a.py\nType: \nSecret GitHub\nSeverity: CRITICAL\nMatch: db = ****"},
    {"message": "Generic API Key detected"},
    {"message": "This exposes the Stripe key to anyone who can read the repository."},
    {"message": "Move this token to an environment variable."},
]


@pytest.fixture
def learn(workspace, tmp_path):
    """Gives the mask, and the file as an excerpt shows it."""

    def learned(path, code, *findings):
        repo = Repo(tmp_path / "app")
        pr = repo.as_pr(workspace, repo.commit({"README": "x\n"}), repo.commit({path: code}))
        workspace.store.prs.save(pr)
        placed = [Finding(**{"file": path, "start_line": 1, **fields}) for fields in findings]
        add_review(workspace, pr, "scanner", *placed)
        mask, lines = finish(learn_mask(workspace)), code.split("\n")
        shown = "\n".join(mask.code(lines, range(1, len(lines) + 1), pr.key))
        return lambda text: mask.text(text, pr.key), shown

    return learned


def filled(template, value):
    return template.replace("%", "\0").replace("@", value).replace("\0", "@")


@pytest.mark.parametrize("value", ["Tr0ub4dor-3x", "swordfish"])
@pytest.mark.parametrize(("path", "code"), CODE)
def test_the_value_on_a_flagged_line_is_masked_and_nothing_else(learn, path, code, value):
    masked, shown = learn(path, filled(code, value), GITLEAKS)
    assert shown == filled(code, "[secret]")
    assert masked(f"Why {value}, in the shop?") == "Why [secret], in the shop?"


@pytest.mark.parametrize("message", PROSE)
def test_a_value_is_learnt_from_a_message_without_code(workspace, message):
    pr = add_pr(workspace)
    add_review(workspace, pr, "bot", Finding(filled(message, "hunter2abc")))
    mask = finish(learn_mask(workspace))
    assert mask.text(filled(message, "hunter2abc")) == filled(message, "[secret]")
    assert mask.text("Log in with hunter2abc.") == "Log in with [secret]."


@pytest.mark.parametrize("origin", ORIGINS)
def test_a_report_is_known_by_its_rule_tool_cwe_or_words(learn, origin):
    assert learn("a.py", 'db = "swordfish"', origin)[1] == 'db = "[secret]"'


@pytest.mark.parametrize(
    "message",
    [
        "The hard-coded timeout should be a setting.",
        "The password is compared with `==`, which leaks timing. Use `hmac.compare_digest`.",
        "The key 'sha256' is missing from the table.",
        "The cache key 'users' is hard-coded twice.",
        "The token limit is hard-coded.",
        "The password is leaked to the log.",
        "An unchecked index into the tokens.",
    ],
)
def test_other_findings_mask_nothing(learn, message):
    code = 'check(password, "sha256", timeout="30 seconds")'
    masked, shown = learn("a.py", code, {"message": message})
    assert (masked(message), shown) == (message, code)


@pytest.mark.parametrize("value", ["password", "admin", "x", "access_token"])
def test_an_ordinary_value_is_masked_only_as_a_value(learn, value):
    bandit = f"Possible hardcoded password: '{value}'"
    code = f'password = "{value}"\nuse({value}, row["{value}"])  # the {value} page'
    code += f"\nlogin(password={value})\nself.secret = {value}"
    masked, shown = learn("a.py", code, {"message": bandit, "rule": "B105"})
    assert shown == code.replace(f'= "{value}"', '= "[secret]"')
    assert masked(bandit) == "Possible hardcoded password: '[secret]'"
    assert masked(f'Remove `password = "{value}"`.') == 'Remove `password = "[secret]"`.'
    for kept in (
        f"The {value} page shows `{value}` twice.",
        'Possible hardcoded password assigned to: "password"',
        "The `password` variable holds the admin password.",
    ):
        assert masked(kept) == kept


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ('password = "@"', "$uperS3cret"),
        ('password = "@"', "{k29a}b!"),
        ('password = "@"', "dummy"),
        ('password = "@"', "/Xk29ab"),
        ('password = "@"', "<b>&amp;é漢字"),
        ('login("@")', "correct horse battery"),
        ("pin = @", "483920"),
        ("key = [@]", "0x01, 0x7f, 0x33, 0x21"),
    ],
)
def test_any_kind_of_value_is_masked(learn, code, value):
    _, shown = learn("a.py", code.replace("@", value), GITLEAKS)
    assert shown == code.replace("@", "[secret]")


@pytest.mark.parametrize(
    ("path", "code"), [("Dockerfile", "ENV DB_PASSWORD @"), ("a.c", '#define DB_PASSWORD "@"')]
)
def test_a_mention_is_enough_for_a_value_that_is_defined_without_a_sign(learn, path, code):
    _, shown = learn(path, filled(code, "swordfish"), {"message": "Secrets passed at build time"})
    assert shown == filled(code, "[secret]")


def test_names_in_a_report_stay_readable(learn):
    message = (
        "Hardcoded secret `jwtSecret2` (CWE-798) signs HS256 tokens in auth/v2.py. Read the key "
        "`JWT_SECRET_2` from `os.environ`, as in commit 52f5295a0c1d, and hash with 'sha256'."
    )
    masked, shown = learn("a.py", 'jwtSecret2 = "Tr0ub4dor"', {"message": message})
    assert (masked(message), shown) == (message, 'jwtSecret2 = "[secret]"')


def test_a_private_key_is_masked_where_its_first_line_is_not_shown():
    body = [f"MIIEow{n}BAAKCAQEA" + "x7Qz" * 12 for n in range(9)] + ["c2hvcnQ="]
    for form in ("{}", '    "{}\\n" +'):
        lines = ["-----BEGIN RSA PRIVATE KEY-----", *body, "-----END RSA PRIVATE KEY-----"]
        shown = Mask().code([form.format(line) for line in lines], range(8, 13), "pr")
        assert shown[7:] == [form.format(line) for line in ["[secret]"] * 4 + lines[-1:]]


def test_other_spellings_of_a_value_are_masked(learn):
    masked, _ = learn("a.py", r'password = "p@ss\"w0rd/long_one"', GITLEAKS)
    for spelling in ('p@ss"w0rd/long_one', "p%40ss%22w0rd%2Flong_one", r'p@ss"w0rd/long\_one'):
        assert masked(f"See {spelling}.") == "See [secret]."
    assert masked('It starts p@ss"w0rd/l...') == "It starts [secret]..."


def test_a_finding_on_a_whole_file_or_beside_the_line_is_enough(learn):
    code = "MODE=fast\nDB_PASSWORD=swordfish\n\n\n\n\nPORT=8080\nAPI_TOKEN=marlinspike"
    _, shown = learn(".env", code, {"message": "Secrets are committed here.", "start_line": None})
    assert shown == code.replace("swordfish", "[secret]").replace("marlinspike", "[secret]")


def test_a_word_is_masked_as_a_word_only_in_its_own_pr():
    mask = Mask()
    mask.add_value("swordfish", "first")
    assert mask.text("A swordfish, two swordfishes", "first") == "A [secret], two swordfishes"
    assert mask.text("A swordfish", "second") == "A swordfish"
    assert mask.text("PASSWORD=swordfish", "second") == "PASSWORD=[secret]"
