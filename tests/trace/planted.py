"""Made-up secrets, built at run time so that no key-shaped text is committed."""

import base64
import json
import random
import string
from typing import NamedTuple

ALNUM = string.ascii_letters + string.digits
UPPER = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"


class Planted(NamedTuple):
    kind: str
    text: str
    """As somebody would paste it."""
    core: str
    """The part that must not survive."""


def with_check_digit(digits):
    doubled = [int(d) * 2 if i % 2 == 0 else int(d) for i, d in enumerate(reversed(digits))]
    return digits + str(-sum(d - 9 * (d > 9) for d in doubled) % 10)


def planted(seed=0):
    chance = random.Random(seed)

    def some(length, alphabet=ALNUM):
        return "".join(chance.choices(alphabet, k=length))

    def encoded(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    def word():
        return some(9, string.ascii_lowercase) + some(2, string.digits)

    visa = with_check_digit("4" + some(14, string.digits))
    header = encoded(json.dumps({"alg": "HS256"}).encode())
    dashes = "-" * 5
    shapes = {
        "openai": ("sk" + "-{}", some(48)),
        "openai project": ("sk" + "-proj-{}", some(80, ALNUM + "-_")),
        "anthropic": ("sk" + "-ant-api03-{}", some(93, ALNUM + "-_")),
        "deepseek": ("sk" + "-{}", some(32, HEX)),
        "google": ("AI" + "za{}", some(35, ALNUM + "-_")),
        "google oauth": ("ya" + "29.{}", some(60)),
        "aws key id": ("AK" + "IA{}", some(16, UPPER)),
        "aws secret": ("aws_secret_access_key = {}", some(40, ALNUM + "+/")),
        "azure storage": ("AccountName=shop;AccountKey={}==;EndpointSuffix=x", some(86)),
        "alibaba": ("LT" + "AI{}", some(20)),
        "github": ("gh" + "p_{}", some(36)),
        "github fine-grained": ("github" + "_pat_{}", some(22) + "_" + some(59)),
        "gitlab": ("gl" + "pat-{}", some(20)),
        "slack": ("xo" + "xb-{}", some(12, string.digits) + "-" + some(24)),
        "slack webhook": ("https://hooks." + "slack.com/services/T0123ABCD/B0123ABCD/{}", some(24)),
        "stripe": ("sk" + "_live_{}", some(24)),
        "stripe webhook": ("wh" + "sec_{}", some(32)),
        "twilio": ("S" + "K{}", some(32, HEX)),
        "sendgrid": ("S" + "G.{}", some(22) + "." + some(43)),
        "mailchimp": ("{}-us" + "12", some(32, HEX)),
        "hugging face": ("h" + "f_{}", some(34, string.ascii_letters)),
        "groq": ("gs" + "k_{}", some(52)),
        "npm": ("np" + "m_{}", some(36)),
        "pypi": ("py" + "pi-{}", some(70)),
        "shopify": ("shp" + "at_{}", some(32, HEX)),
        "digitalocean": ("do" + "p_v1_{}", some(64, HEX)),
        "databricks": ("da" + "pi{}", some(32, HEX)),
        "telegram": ("123456789:A" + "A{}", some(33)),
        "jwt": (header + "." + encoded(b'{"sub":"1234567"}') + ".{}", some(43)),
        "private key": (f"{dashes}BEGIN RSA PRIVATE" + f" KEY{dashes}\n{{}}\n{dashes}END", some(24)),
        "bearer header": ("Authorization: Bearer {}", some(20, HEX)),
        "basic header": ("Authorization: Basic {}", encoded(b"u:" + word().encode())),
        "key header": ("X-Api-Key: {}", some(32, HEX)),
        "cookie": ("Cookie: theme=dark; sid={}", some(26, HEX)),
        "database url": ("postgresql://app:{}@db.internal/shop", word()),
        "query string": ("https://example.com/a?access_token={}&page=2", some(24, HEX)),
        "signed url": ("https://example.com/a?X-Amz-Signature={}", some(64, HEX)),
        "environment": ("DB_PASSWORD={}", word()),
        "json": ('{{"client_secret": "{}"}}', word()),
        "repr": ("Login(user='ann', password='{}')", word()),
        "xml": ("<password>{}</password>", word()),
        "command line": ("curl -u ann:{} example.com", word()),
        "prose": ("my password is {}", word()),
        "chinese prose": ("我的密码是{}，请帮我登录", word()),
        "base64": ("{}", base64.b64encode(chance.randbytes(60)).decode()),
        "home": ("/home/{}/notes.txt", word()),
        "windows home": ("C:\\Users\\{}\\notes.txt", word()),
        "python stack": (
            'Traceback (most recent call last):\n  File "{}.py", line 3, in f\n    g()\nE',
            word(),
        ),
        "java stack": ("Boom\n\tat com.shop.{}.run(Job.java:41)\n", word()),
        "e-mail": ("{}@example.org", word()),
        "international phone": ("+44 20 {}", "7946 " + some(4, string.digits)),
        "us phone": ("(415) {}", "555-" + some(4, string.digits)),
        "chinese phone": ("请打{}找我", "138" + some(8, string.digits)),
        "card": ("{}", " ".join(visa[i : i + 4] for i in range(0, 16, 4))),
        "unspaced card": ("{}", with_check_digit("55" + some(13, string.digits))),
    }
    return [Planted(kind, shape.format(core), core) for kind, (shape, core) in shapes.items()]
