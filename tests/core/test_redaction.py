import base64
import hashlib
import json
import re
import subprocess
import sys

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.trace.planted import planted
from turnrail.core.redaction import PLACEHOLDER, TRACE_CHARS, Redactor, capped, real_secrets
from turnrail.prompts.library import load_sources

PLANTED = planted()
DIGEST = hashlib.sha256(b"id").hexdigest()


@pytest.mark.parametrize("kind", range(len(PLANTED)), ids=[each.kind for each in PLANTED])
def test_a_secret_is_masked_in_prose_and_in_json_text(kind):
    for seed in range(5):
        _, text, core = planted(seed)[kind]
        once = json.dumps({"note": f"see\n{text}\nthanks"})
        for spelled in (text, f"Here: {text} and so on.", f"请看：{text}。", once):
            masked = Redactor().text(spelled)
            assert core not in masked
            assert PLACEHOLDER.search(masked)
        assert json.loads(Redactor().text(f"result: {once}").removeprefix("result: "))["note"].startswith(
            "see\n"
        )


@pytest.mark.parametrize(
    "text",
    [
        "Order A-17, #100023456, ORD-2026-000123 and 112-4567890-1234567 shipped.",
        "order 13800138000, that is 13800138000; 订单号：15912345678",
        "Tracking 1Z999AA10123456784 and 9400111899223197428490.",
        "$1,200.50, 1.234.567,89 €, ¥13800138000, +12.5%, +1234567890.50, 0.4111111111111111, 250 000 1000x",
        "2026-01-02, 01/02/2026, 02.01.2026, 2026-01-02T10:30:00+08:00, 2026年1月2日, at 1767225600123",
        f"{DIGEST} and /blobs/{DIGEST}, 123e4567-e89b-12d3-a456-426614174000, call_9mW2xYq1LkP0aB3dEfGh7TzU",
        'input_tokens=812, "output_tokens": 40, max_tokens: 512, idempotency_key=abc-1-2, "key": "colour"',
        "Forgot your password: click the link. The password is case-sensitive. The bearer of this card.",
        "https://example.com/home/Returns_And_Refunds/How2Return/Electronics/2026/index and logo@2x.png",
        "task-management-for-small-teams-2026, sk-learn-is-not-a-key-at-all",
        "AbstractSingletonProxyFactoryBeanDefinition2",
        "We open\n  at 10:30 (weekdays)\n  at noon. ISBN 978-3-16-148410-0, version 1.20.3, 192.168.100.1000",
        "密码：至少八位。退款需要三天。",
    ],
)
def test_business_text_stays_readable(text):
    assert Redactor().text(text) == text


def test_the_built_in_prompts_hold_nothing_to_mask():
    sources = load_sources().model_dump(mode="json")
    assert Redactor().value(sources) == sources


def test_sensitive_keys_are_masked_and_types_are_kept():
    value = {
        "dbPassword": "x",
        "pin": 4821,
        "credentials": {"user": "ann", "valid": True, "scopes": ["a"], "expiry": None},
        "headers": [{"name": "X-Api-Key", "value": "abc"}, {"name": "Accept", "value": "text/plain"}],
        "usage": {"input_tokens": 12, "tokens": 7},
        "phone": "Pixel 9",
        "ann@example.org": 2.5,
    }
    assert Redactor().value(value) == {
        "dbPassword": "(redacted-password-a)",
        "pin": 0,
        "credentials": {
            "user": "(redacted-secret-a)",
            "valid": True,
            "scopes": ["(redacted-secret-b)"],
            "expiry": None,
        },
        "headers": [{"name": "X-Api-Key", "value": "(redacted-secret-c)"}, value["headers"][1]],
        "usage": value["usage"],
        "phone": "Pixel 9",
        "(redacted-email-a)": 2.5,
    }


@pytest.mark.parametrize("password", ["swordfish", 'tr0ub"4\\dor', "pä55 wörd&", "correct horse battery"])
def test_a_value_under_a_key_has_one_placeholder_everywhere(password):
    args = {"password": password}
    masked = Redactor().value([f"Try {password}!", args, json.dumps(args), f"got {json.dumps([password])}"])
    mark = "(redacted-password-a)"
    assert masked == [f"Try {mark}!", {"password": mark}, f'{{"password": "{mark}"}}', f'got ["{mark}"]']


def test_what_was_learnt_is_masked_later():
    redactor = Redactor()
    redactor.learn({"headers": {"Authorization": "Bearer 0a1b2c3d4e"}})
    assert redactor.text("it was 0a1b2c3d4e") == "it was (redacted-secret-a)"


def test_a_password_that_is_one_of_our_words_is_masked_only_where_it_stands():
    masked = Redactor().value({"password": "committed", "outcome": "committed"})
    assert masked == {"password": "(redacted-password-a)", "outcome": "committed"}


def test_two_values_never_share_a_placeholder_even_with_another_redactors():
    masked = Redactor().text("b@example.org, (redacted-email-a), c@example.org, B@example.org")
    assert masked == "(redacted-email-b), (redacted-email-a), (redacted-email-c), (redacted-email-b)"


def test_placeholders_hold_no_digit_or_citation_bracket():
    masked = Redactor().text(" ".join(f"user{n}@example.org" for n in range(800)))
    assert len(set(masked.split())) == 800
    assert not re.search(r"[\d\[\]<>\"]", masked)


def test_a_configured_secret_is_masked_in_any_spelling_and_a_dummy_is_not():
    assert real_secrets(["ollama", "EMPTY", "", None, "x", "sk-xxxx", "a b/c+d"]) == ("a b/c+d",)
    masked = Redactor(["a b/c+d", "ollama"]).text("ollama said a b/c+d, ?k=a%20b%2Fc%2Bd")
    assert masked == "ollama said (redacted-secret-a), ?k=(redacted-secret-a)"


def test_personal_data_can_be_kept():
    value = {"phone": "4155550132", "note": "ann@example.org, token=abc123"}
    assert Redactor().value(value, personal=False) == {
        **value,
        "note": "ann@example.org, token=(redacted-secret-a)",
    }


OPAQUE = base64.b64encode(hashlib.sha512(b"page 2").digest()).decode()


@pytest.mark.parametrize(
    "value",
    [
        *({key: "p2-x81k"} for key in ("next_page_token", "pageToken", "NextToken", "nextSyncToken")),
        *({key: OPAQUE} for key in ("NextContinuationToken", "next_cursor", "endCursor", "id", "after")),
        {"messageId": OPAQUE, "subject": f"Re: {OPAQUE}"},
        {"@odata.nextLink": f"https://example.com/v1/mail?$skiptoken=p2-x81k&%24deltatoken={OPAQUE}"},
        f"https://example.com/list?from={OPAQUE}&page_token=p2-x81k",
        "More results.\nNext page token: p2-x81k",
        f"Report.pdf (ID: {OPAQUE}). The next page token is p2-x81k.",
        f"<NextMarker>{OPAQUE}</NextMarker>",
        "[FILE] /home/ann/notes.txt\n[FILE] /Users/ann/Q3a1/X9b2Kz7/7fGh2Lp0/a1B2c3D4e5/r5T6y.pdf",
        {"path": "C:\\Users\\ann\\notes.txt"},
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: 7',
    ],
)
def test_a_model_keeps_what_a_next_call_needs_and_a_trace_does_not(value):
    for spelled in (value, f"Result: {json.dumps(value)}", json.dumps([f"\n{json.dumps(value)}"])):
        assert Redactor(for_model=True).value(spelled, personal=False) == spelled
    assert Redactor().value(value) != value


def test_a_list_or_a_pair_labels_a_handle_too():
    for value in ({"fileIds": ["a", OPAQUE]}, {"name": "x-ms-continuation-token", "value": f"~1.{OPAQUE}"}):
        assert Redactor(for_model=True).value([value, json.dumps(value)]) == [value, json.dumps(value)]


KEPT_FOR_A_MODEL = {"python stack", "java stack"}


def test_a_model_still_gets_no_secret():
    for kind, text, core in PLANTED:
        assert (core in Redactor(for_model=True).text(text)) == (kind in KEPT_FOR_A_MODEL), kind


@pytest.mark.parametrize(
    ("value", "secret"),
    [
        *(({key: "p2-x81k"}, "p2-x81k") for key in ("token", "page_access_token", "fb_page_token")),
        ("SYNC_TOKEN=p2-x81k", "p2-x81k"),
        *(({key: OPAQUE}, OPAQUE) for key in ("session_id", "sessionId", "secret_id", "valid", "note")),
        ({"credentials": {"id": OPAQUE}}, OPAQUE),
        ({"id": PLANTED[0].text}, PLANTED[0].core),
        ({"next_page_token": PLANTED[0].text}, PLANTED[0].core),
        ({"page_token": f"EAA{'Zb3' * 30}"}, "Zb3"),
        ({"next_page_token": "plum-tree-99"}, "plum-tree-99"),
        ({"next_page_token": "p2-x81k", "password": "p2-x81k"}, "p2-x81k"),
        (f"https://example.com/?page_token=2&access_token={OPAQUE}", OPAQUE[:20]),
        ("curl -u client_id:p2-x81k", "p2-x81k"),
        ('Traceback (most recent call last):\n  File "a.py"\n    login(password="p2-x81k")\nE', "p2-x81k"),
    ],
)
def test_a_secret_is_not_kept_for_looking_like_a_handle(value, secret):
    assert secret not in json.dumps(Redactor(["plum-tree-99"], for_model=True).value(value, personal=False))


def test_a_schema_with_a_password_property_still_validates_masked_arguments():
    properties = {
        "password": {"type": "string", "title": "Password"},
        "pin": {"type": "integer", "default": 4821},
    }
    schema = {"type": "object", "properties": properties, "required": ["password"]}
    masked, as_text, args = Redactor().value(
        [schema, json.dumps(schema), {"password": "password", "pin": 77}]
    )
    assert (
        masked["properties"]["password"]
        == json.loads(as_text)["properties"]["password"]
        == properties["password"]
    )
    assert masked["properties"]["pin"] == {"type": "integer", "default": 0}
    assert jsonschema_rs.is_valid(masked, args)


def test_a_stack_trace_loses_its_frames_and_keeps_its_error():
    text = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: 7'
    assert Redactor().text(text) == "(redacted-stack-a)\nKeyError: 7"
    assert Redactor().text(json.dumps([text])) == json.dumps([Redactor().text(text)])


def test_the_cap_keeps_both_ends():
    text = capped({"a": ["start" + "x" * 5000 + "end", "short"]})["a"]
    assert len(text[0]) == TRACE_CHARS
    assert re.fullmatch(r"startx+ …\[5,008 characters\]… x+end", text[0])
    assert text[1] == "short"


def test_a_value_that_holds_itself_ends():
    loop = []
    loop.append(loop)
    assert "redacted" in json.dumps(Redactor().value(loop))


FRAGMENTS = [
    *(each.text for each in PLANTED),
    *(
        "password",
        "token",
        "pin",
        "phone",
        "Bearer ",
        " is ",
        "order ",
        "(redacted-email-a)",
        "4821",
        "hunter22",
    ),
    *"\"'\\:=, \n{}[]@.-/n密\t",
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=10).map("".join)
keys = st.sampled_from(["password", "token", "pin", "phone", "note", "value", "properties"]) | texts
values = st.recursive(
    texts | st.integers() | st.booleans() | st.none() | st.just(int(PLANTED[-1].core)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


def shape(value):
    if isinstance(value, dict):
        return [shape(item) for item in value.values()]
    return [shape(item) for item in value] if isinstance(value, list) else type(value)


@settings(max_examples=200)
@given(values, st.booleans(), st.booleans())
def test_masking_keeps_the_shape_and_is_idempotent(value, personal, for_model):
    redactor = Redactor(for_model=for_model)
    masked = redactor.value(value, personal=personal)
    assert shape(masked) == shape(value)
    assert redactor.value(masked, personal=personal) == masked
    assert Redactor(for_model=for_model).value(masked, personal=personal) == masked


@settings(max_examples=200)
@given(values, st.booleans())
def test_json_in_a_string_stays_json(value, escaped):
    masked = Redactor().text(json.dumps([value], ensure_ascii=escaped))
    assert isinstance(json.loads(masked), list)


def test_lone_surrogates_pass_through():
    assert Redactor(["s3cret-1"]).text("\ud800 s3cret-1") == "\ud800 (redacted-secret-a)"


HOSTILE = [
    *("a", "1", " ", "\\", '"', "\n", "a@", "a.", "1 ", "1-", "+1", "aB3", "[", "://a:", "://a:b@"),
    *("sk-", "eyJ", "password=", 'password="', "password: '\"", "pin ", "Bearer ", "Cookie: a=b "),
    *("/home/", "C:\\", "\\n  at a(", "\n  at a(", "\n ", "Traceback (most recent call last):"),
    *("-----BEGIN PRIVATE KEY", "order ", "(redacted-", "id=", "page_token=a ", "http://"),
]


def test_hostile_text_takes_linear_time():
    """At this size a quadratic pattern takes minutes of CPU time, which a busy machine does not stretch."""
    script = """if True:
        import json, resource, sys
        from turnrail.core.redaction import Redactor
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        for piece in json.load(sys.stdin):
            text = piece * (60_000 // len(piece)) + " " + "a" * 40
            for for_model in (False, True):
                Redactor(["aaaaab"], for_model=for_model).text(text)
        masked = Redactor().text(" ".join(f"token=t{n:07}" for n in range(10_000)))
        print(len(set(masked.split())))
    """
    done = subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(HOSTILE), capture_output=True, text=True
    )
    assert done.stdout.strip() == "10000"
