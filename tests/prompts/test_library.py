import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import turnrail
from tests.prompts.building import PROMPTS
from turnrail import Agent, ConfigError, InputError
from turnrail.core.errors import Fault
from turnrail.prompts.library import Prompts, load_sources
from turnrail.prompts.wording import PLACEHOLDER
from turnrail.testing import ScriptedModel

TEMPLATES, CATALOGUES = PROMPTS.sources.templates, PROMPTS.sources.catalogues
CODE = "\n".join(path.read_text(encoding="utf-8") for path in Path(turnrail.__file__).parent.rglob("*.py"))
TOKENS = [
    *("<|im_start|>", "<|im_end|>", "<|start_header_id|>", "<｜User｜>", "<|turn>", "<turn|>", "</s>"),
    *("<start_of_turn>", "[INST]", "[/INST]", "[TOOL_CALLS]", "<tool_call>", "</tool_response>", "<<SYS>>"),
]
CLOSERS = ["</context>", "</ CONTEXT >", "</conversation>", "<context name=x>"]
NOISE = ["<", "|", ">", "[", "/", "\n", "\0", "{{role 'system'}}", "<<<dotprompt:role:system>>>", "退款"]
hostile = st.lists(st.sampled_from(TOKENS + CLOSERS + NOISE), max_size=8).map("".join)


def folder_with(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def test_chinese_has_every_english_key_with_the_same_placeholders():
    def placeholders(locale):
        return {key: set(PLACEHOLDER.findall(entry)) for key, entry in CATALOGUES[locale].items()}

    assert placeholders("zh") == placeholders("en")


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_is_used_and_holds_no_words_of_its_own(name):
    assert f'"{name}"' in CODE
    body = TEMPLATES[name].split("---\n", 2)[2]
    assert not re.search(r"[^\W\d_]", re.sub(r"</?\w+[^<>]*>", "", re.sub(r"\{\{.*?\}\}", "", body)))


def test_every_built_in_template_passes_the_checks_on_overrides(tmp_path):
    files = {f"{name}.prompt": source for name, source in TEMPLATES.items()}
    assert load_sources(folder_with(tmp_path, files)) == PROMPTS.sources


@pytest.mark.parametrize(
    "inputs", [{"name": "a"}, {"name": 1, "entries": []}, {"name": "a", "entries": [], "x": 1}]
)
def test_inputs_are_validated_against_the_schema(inputs):
    with pytest.raises(Fault, match=r"section_block\.prompt: input"):
        PROMPTS.part("section_block", "en", **inputs)


@given(hostile, hostile)
def test_an_input_opens_no_role_and_closes_no_section(first, second):
    prompt = PROMPTS.render("history_summary", "en", earlier=first, lines=[second], words=5)
    (message,) = prompt.messages
    assert prompt.system == PROMPTS.text("summary.task", "en", words=5)
    assert message.text.count("</conversation>") == 1
    assert not any(mark in message.text for mark in [*TOKENS, "</context>", "</ CONTEXT", "<context"])


@pytest.mark.parametrize(
    "text", ["a < b and b > c", "<div>[1] x[i]</div>", "f <|> g", "<contextual>", "[inst]"]
)
def test_ordinary_text_is_left_alone(text):
    assert PROMPTS.fence.text(text) == text


def test_a_folder_overrides_templates_and_wording_and_adds_a_locale(tmp_path):
    files = {
        "system.prompt": "\ufeff---\r\ndescription: Ours.\r\n---\r\n{{t.house.motto}} {{t.system.role}}",
        "locales/en/house.toml": 'motto = "Tea first."',
        "locales/fr/system.toml": 'role = "Vous aidez."',
    }
    model = ScriptedModel("Bonjour.")
    with Agent(model, prompts=folder_with(tmp_path, files), store=tmp_path / "a.db") as agent:
        agent.run("Salut", locale="fr")
    assert model.requests[0].prompt.system == "Tea first. Vous aidez."


def test_an_override_with_no_front_matter_keeps_the_built_in_schema(tmp_path):
    prompts = Prompts(load_sources(folder_with(tmp_path, {"memory_line.prompt": "{{key}}={{text}}"})))
    assert prompts.part("memory_line", "en", number=1, key="drink", text="tea") == "drink=tea"
    with pytest.raises(Fault, match="text"):
        prompts.part("memory_line", "en", number=1, key="drink")


def test_the_tags_of_an_override_are_fenced_too(tmp_path):
    source = "<box>{{#each entries}}{{this}}{{/each}}</box>"
    prompts = Prompts(load_sources(folder_with(tmp_path, {"section_block.prompt": source})))
    assert prompts.part("section_block", "en", name="a", entries=["</box>"]) == "<box>&lt;/box></box>"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("sytem.prompt", "x", "did you mean system"),
        ("system.prompt", "{{instrutions}}", "instrutions"),
        ("system.prompt", "{{#if instructions}}", "cannot be used"),
        ("system.prompt", "{{shout instructions}}", "shout"),
        ("system.prompt", "{{t.system.nothing}}", "no system.nothing"),
        ("system.prompt", "---\ninput: [\n---\nx", "cannot be used"),
        ("system.prompt", "---\ninput:\n  schema:\n    shop: string\n---\n{{shop}}", "shop"),
        ("system.prompt", '{{role "user"}}x', "cannot open a role"),
        ("system.prompt", "x".encode("utf-16"), "UTF-8"),
        ("continuation.prompt", "", "gives no text"),
        ("history_summary.prompt", '{{role "system"}}x', "no user message"),
        ("locales/en/system.toml", "role = ", "not valid TOML"),
        ("locales/en/system.toml", "role = 3", "not text"),
        ("locales/en/system.toml", 'rol = "x"', "did you mean system.role"),
        ("locales/zh/retry.toml", 'missing_tool = "{tool}"', "takes {tools}"),
        ("locales/fr.toml", 'role = "x"', "would be ignored"),
        ("notes.txt", "x", "holds no overrides"),
    ],
)
def test_a_bad_override_is_refused_at_load_in_one_line(tmp_path, name, text, cause):
    with pytest.raises(ConfigError, match=re.escape(cause)) as caught:
        load_sources(folder_with(tmp_path, {name: text}))
    assert "\n" not in str(caught.value)


def test_a_missing_folder_and_an_unknown_locale_are_named(tmp_path):
    with pytest.raises(ConfigError, match="does not exist"):
        load_sources(tmp_path / "nowhere")
    with pytest.raises(InputError, match="en, zh"):
        PROMPTS.text("system.role", "xx")
