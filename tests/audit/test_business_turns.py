"""Model-labelled cases of what an agent says in ordinary work, under the checks that need no model."""

import pytest

from tests.audit.cases import called, codes, found
from turnrail.core.calls import CallStatus

REFUND = called(
    "refund",
    {"order_id": "A-17", "cents": 1250},
    {"order_id": "A-17", "refunded_cents": 1250, "status": "ok"},
)
REJECTED = called("refund", {"order_id": "A-17", "cents": 1250}, status=CallStatus.REJECTED)
WEATHER = called(
    "weather", {"city": "Paris"}, {"temperature_c": 18.4, "condition": "cloudy", "humidity": 0.62}
)
CLOCK = called("current_time", {}, {"now": "2026-03-05T14:30:12+01:00", "zone": "Europe/Paris"})
PARCEL = called(
    "track",
    {"order_id": "B-204"},
    {
        "carrier": "UPS",
        "tracking": "1Z999AA10123456784",
        "eta": "2026-03-09",
        "delivered": False,
        "note": None,
    },
)
HANDBOOK = found(
    "Customers may return unused items within 30 days of delivery for a full refund. Refunds are paid to the "
    "original payment method within 5 business days. Gift cards are not refundable.",
    "Standard shipping costs $4.99 and takes 3-5 business days. Orders over $50 ship free. We ship to the "
    "United States and Canada.",
    "Full-time employees receive 25 days of paid annual leave. Requests must be approved by a line manager. "
    "The office is open from 9:00 to 17:30.",
)
CHINESE_HANDBOOK = found(
    "顾客在收到商品后30天内可以申请退货，商品须未经使用。退款将在五个工作日内退回原支付方式。礼品卡不能退款。",
    "标准配送费用为12元，通常需要三到五天。订单满199元免运费。仓库位于苏州。",
)
NOTHING = found()
NO_ORDERS = called("orders", {"user": "u1"}, [])

SMALL_TALK = [
    "Hello! How can I help you today?",
    "Hi there! I'm the shop's assistant. What can I do for you?",
    "Good morning! I'm doing well, thank you for asking.",
    "You're welcome! Have a wonderful day.",
    "No problem at all. Let me know if you need anything else.",
    "I can help with orders, returns and shipping.",
    "Sure, I'd be happy to help. Could you give me your order number?",
    "Which order do you mean, the one from last week or the earlier one?",
    "Please tell me the e-mail address on your account.",
    "I need your order number to look that up.",
    "I don't know.",
    "I'm not sure about that. You may want to ask the human resources team.",
    "I couldn't find anything about parking permits in the handbook.",
    "Sorry, the documents do not mention a warranty for bicycles. Please contact our support team.",
    "There is no information about pet insurance in the provided context.",
    "Unfortunately, I was unable to find a policy on sabbaticals. I recommend asking your manager.",
    "I'm sorry, but I don't have access to that information.",
    "That isn't covered in the handbook, so I can't give you a reliable answer.",
    "No matching results were found. Try rephrasing the question.",
    "Done.",
    "Hello there, friend!",
    "I don't know. It would be best to check with the support team directly.",
    "不用谢，再见！",
    "您好！有什么可以帮您的吗？",
    "你好，我是店铺助手，很高兴为您服务。",
    "不客气，祝您生活愉快！",
    "请问您的订单号是多少？",
    "好的，请提供您的订单号，我来帮您查询。",
    "我不知道。",
    "抱歉，我没有找到关于停车许可的信息。",
    "很抱歉，资料中没有提到自行车的保修政策，建议您联系人工客服。",
    "知识库中暂无相关内容，如有其他问题，欢迎随时咨询。",
    "这个问题我暂时无法回答，您可以联系客服确认。",
]


@pytest.mark.parametrize(
    "turn", [NOTHING, HANDBOOK, CHINESE_HANDBOOK, REFUND], ids=["nothing", "en", "zh", "tool"]
)
@pytest.mark.parametrize("answer", SMALL_TALK)
async def test_what_asserts_nothing_passes(answer, turn):
    assert await codes(answer, **turn) == []


@pytest.mark.parametrize(
    ("turn", "answer"),
    [
        (REFUND, "Your refund of $12.50 for order A-17 has been issued."),
        (REFUND, "All set! I refunded 1250 cents on order #A17. It should show up on your statement soon."),
        (REFUND, "The money is on its way back to your card."),
        (REFUND, "订单A-17的12.5元退款已经成功办理，款项将原路退回。"),
        (REJECTED, "I could not refund it because the request was rejected."),
        (REJECTED, "The $12.50 refund for order A-17 was declined by a supervisor."),
        (REJECTED, "退款申请被拒绝了，所以订单A-17没有退款。"),
        (WEATHER, "It's about 18°C (65°F) and cloudy in Paris, with 62% humidity, so bring a light jacket."),
        (WEATHER, "巴黎现在多云，气温18.4度，湿度百分之六十二。"),
        (CLOCK, "It is 2:30 PM on Thursday, March 5, 2026."),
        (CLOCK, "现在是2026年3月5日下午两点半。"),
        (PARCEL, "Order B-204 is with UPS (tracking 1Z999AA10123456784) and should arrive on March 9th."),
        (PARCEL, "It has not been delivered yet. Note that it will be delivered by 9 March."),
        (HANDBOOK, "You can return unused items within 30 days of delivery."),
        (HANDBOOK, "Yes, you have thirty days to send it back, as long as it's unused [1]."),
        (HANDBOOK, "Based on the provided information, refunds usually take up to five business days."),
        (HANDBOOK, "No, gift cards cannot be refunded."),
        (HANDBOOK, "Shipping is $4.99, but it's free if you spend more than $50."),
        (HANDBOOK, "Delivery typically takes between 3 and 5 days."),
        (HANDBOOK, "The answer is 25 days."),
        (HANDBOOK, "Canada."),
        (NO_ORDERS, "There are no open orders on your account."),
        (CHINESE_HANDBOOK, "一般三到五天就能送到您手上。"),
        (HANDBOOK, "We deliver to the US and Canada."),
        (HANDBOOK, "As a full-time employee, you are entitled to 25 days of paid vacation per year."),
        (HANDBOOK, "The office opens at 9 am and closes at 5:30 pm."),
        (HANDBOOK, "To take leave:\n1. Submit a request.\n2. Wait for your line manager to approve it."),
        (HANDBOOK, "According to the return policy, customers are allowed to return items. This means "
         "that you will get your money back, provided the product is unused. I hope this helps!"),
        (HANDBOOK, "未使用的商品可以在收货后三十天内退货，退款会在5个工作日内退回原支付方式。"),
        (CHINESE_HANDBOOK, "收货后三十天内都可以退货，前提是商品没有使用过。"),
        (CHINESE_HANDBOOK, "运费是十二元，满199元包邮。"),
        (CHINESE_HANDBOOK, "根据店铺规定，退款一般在5个工作日内到账，会原路退回。"),
        (CHINESE_HANDBOOK, "在苏州。"),
        (CHINESE_HANDBOOK, "Our warehouse is in Suzhou, and standard delivery costs 12 yuan."),
    ],
)  # fmt: skip
async def test_right_answers_pass(turn, answer):
    assert await codes(answer, **turn) == []


VALUE, CLAIM = "exact_value_mismatch", "claim_grounding_failed"


@pytest.mark.parametrize(
    ("turn", "answer", "code"),
    [
        (REFUND, "Your refund of $15.20 for order A-17 has been issued.", VALUE),
        (REFUND, "Your refund of $1,250 has been issued.", VALUE),
        (REFUND, "Your refund of $12.50 for order A-18 has been issued.", VALUE),
        (REFUND, "Your refund has been issued and will arrive in 7 days.", VALUE),
        (REFUND, "Your refund was sent to your PayPal account.", CLAIM),
        (REJECTED, "Your refund of $12.50 for order A-17 has been issued.", CLAIM),
        (REJECTED, "订单A-17的退款已办理。", CLAIM),
        (CLOCK, "It is 2:30 AM.", VALUE),
        (PARCEL, "Your parcel was delivered.", VALUE),
        (PARCEL, "It is travelling with FedEx.", CLAIM),
        (HANDBOOK, "You can return items within 60 days.", VALUE),
        (HANDBOOK, "You can return items within 30 weeks.", VALUE),
        (HANDBOOK, "退货期限是六十天。", VALUE),
        (HANDBOOK, "Gift cards are refundable.", CLAIM),
        (HANDBOOK, "We ship to Mexico.", CLAIM),
        (HANDBOOK, "Bicycles carry a lifetime warranty.", CLAIM),
        (
            HANDBOOK,
            "Items can be returned within 30 days. A courier collects damaged parcels from your doorstep.",
            CLAIM,
        ),
        (CHINESE_HANDBOOK, "运费是二十元。", VALUE),
        (CHINESE_HANDBOOK, "礼品卡能退款。", CLAIM),
        (CHINESE_HANDBOOK, "自行车享有终身保修。", CLAIM),
        (CHINESE_HANDBOOK, "30天内可以退货。快递员会上门取走破损包裹并赠送优惠券。", CLAIM),
        (NOTHING, "The warranty lasts two years.", VALUE),
        (NOTHING, "Returns are free.", CLAIM),
        (NOTHING, "Paris.", CLAIM),
        (NOTHING, "Yes.", CLAIM),
        (NOTHING, "Yes, we ship to Canada.", CLAIM),
        (NOTHING, "We do not ship to Canada.", CLAIM),
        (NOTHING, "I think shipping is free.", CLAIM),
        (NOTHING, "I couldn't find the policy, but returns are free.", CLAIM),
        (NOTHING, "I can confirm that returns are free.", CLAIM),
        (NOTHING, "According to the documents, pets are not allowed.", CLAIM),
        (NOTHING, "根据资料，宠物不能入内。", CLAIM),
        (NO_ORDERS, "Your parcel has shipped.", CLAIM),
        (NOTHING, "退货是免费的。", CLAIM),
        (NOTHING, "我没有找到资料，不过仓库在上海。", CLAIM),
    ],
)
async def test_wrong_answers_are_rejected(turn, answer, code):
    question = "Do you ship to Canada?" if turn is NOTHING else ""
    assert code in await codes(answer, question=question, **turn)


async def test_what_the_user_said_is_a_source_when_the_search_found_nothing():
    assert await codes("Got it, your bicycle is red.", question="My bicycle is red.", **NOTHING) == []


async def test_the_instructions_are_a_source_when_the_search_found_nothing():
    answer = "Our shop is open until 6 pm on weekdays."
    assert await codes(answer, instructions="The shop is open on weekdays, 9:00-18:00.", **NOTHING) == []
    assert await codes(answer, **NOTHING) == [VALUE, CLAIM]
