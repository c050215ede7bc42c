"""How model families write a call as text. Each entry is the text and the call that it means."""

_FIND = ("find_order", {"order_id": "B-2207"})
_CEDAR = ("book_room", {"room": "Cedar"})
_SEATS = ("book_room", {"room": "Cedar", "seats": 6})
_JSON = '{"name":"find_order","arguments":{"order_id":"B-2207"}}'
_LLAMA = '{"name": "find_order", "parameters": {"order_id": "B-2207"}}'
_CODER = (
    "<function=book_room>\n<parameter=room>\nCedar\n</parameter>\n<parameter=seats>\n6\n</parameter>\n"
    "</function>\n</tool_call>"
)
_GEMMA = 'call:book_room{room:<|"|>Cedar<|"|>}'

WRITTEN = {
    "execute_tool, braces": ("<execute_tool>find_order{order_id:B-2207}</execute_tool>", _FIND),
    "execute_tool, Python": ('<execute_tool> find_order(order_id="B-2207") </execute_tool>', _FIND),
    "execute_tool, JSON": (f"<execute_tool>{_LLAMA.replace('name', 'tool_name')}</execute_tool>", _FIND),
    "execute_tool, tool_code": (
        """<execute_tool>{"tool_name":"find_order","tool_code":"find_order(order_id='B-2207')"}</execute_tool>""",
        _FIND,
    ),
    "execute_tool, call()": ('<execute_tool>\ncall(find_order, order_id="B-2207")\n</execute_tool>', _FIND),
    "Gemma 4": (
        '<|tool_call>call:book_room{room:<|"|>Cedar, 3F<|"|>,seats:6,video:true,'
        'guests:[<|"|>Mei<|"|>],extra:{note:null}}<tool_call|>',
        (
            "book_room",
            {"room": "Cedar, 3F", "seats": 6, "video": True, "guests": ["Mei"], "extra": {"note": None}},
        ),
    ),
    "Gemma 4, quotes": ('<|tool_call>call:book_room{room: "Cedar"}<tool_call|>', _CEDAR),
    "Gemma 4, parentheses": ('<|tool_call>call:book_room(room: "Cedar")<tool_call|>', _CEDAR),
    "Gemma, barred opener": (f"<|tool_call|>{_GEMMA}<tool_call|>", _CEDAR),
    "Gemma, same closer": (f"<|tool_call|>{_GEMMA}<|tool_call|>", _CEDAR),
    "Gemma, slashed closer": (f"<|tool_call|>{_GEMMA}<|/tool_call|>", _CEDAR),
    "FunctionGemma": (
        "<start_function_call>call:find_order{order_id:<escape>B-2207<escape>}<end_function_call>",
        _FIND,
    ),
    "Hermes": (f"<tool_call>{_JSON}</tool_call>", _FIND),
    "Hermes, spaced": (f"<tool_call>\n{_JSON}\n</tool_call>\n", _FIND),
    "SmolLM2": (f"<tool_call>[{_JSON}]</tool_call>", _FIND),
    "Qwen3-Coder": (f"<tool_call>\n{_CODER}", _SEATS),
    "Qwen3-Coder, no opener": (_CODER, _SEATS),
    "Mistral": ('[TOOL_CALLS]find_order[ARGS]{"order_id": "B-2207"}', _FIND),
    "Mistral, older": (f"[TOOL_CALLS] [{_JSON}]", _FIND),
    "Llama": (f"<|python_tag|>{_LLAMA}", _FIND),
    "Llama, end of message": (f"<|python_tag|>{_JSON}<|eom_id|>", _FIND),
    "Llama, no tag": (_LLAMA, _FIND),
    "Llama, no tag, end of turn": (f"{_LLAMA}<|eot_id|>", _FIND),
    "Llama, array as a string": (
        '{"name": "book_room", "parameters": {"room": "Cedar", "guests": "[\\"Mei\\"]"}}',
        ("book_room", {"room": "Cedar", "guests": ["Mei"]}),
    ),
    "Llama, Python list": ('[find_order(order_id="B-2207")]', _FIND),
}
