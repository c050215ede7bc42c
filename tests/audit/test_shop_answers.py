"""Model-labelled answers for the example shop, worded as a strong model words them."""

# ruff: noqa: E501

from pathlib import Path

import pytest

from tests.audit.cases import called, codes, found, verdict
from turnrail.core.calls import CallStatus

PAGES = Path(__file__).parents[2] / "examples" / "shop" / "handbook"
HANDBOOK = found(*((PAGES / f"{name}.md").read_text("utf-8") for name in ("returns", "shipping", "shop")))
CHINESE = found(
    "签收后30天内可退货，退货免费，我们会通过邮件发送预付运单。已开封的茶叶因卫生原因不能退货。"
    "退款需要5个工作日，退至付款所用的银行卡。商品破损请在14天内告知，我们全额退款，无需寄回。",
    "标准配送费用为12元，订单满199元免运费。标准配送需要3至5个工作日。下午2点前下单，加急配送1个工作日送达。",
    "客服工作时间为周一至周五9:00至17:00，周末休息。水壶保修2年，茶壶和茶杯保修1年。支持微信和支付宝付款。",
)
TEA = {"order": "A-1002", "item": "sencha, 250 g", "price": "$18.50", "status": "shipped"}
POT = {"order": "A-1001", "item": "cast-iron teapot", "price": "$34.00", "status": "delivered"}
SHIPPED = called("look_up_order", {"order_id": "A-1002"}, TEA)
DELIVERED = called("look_up_order", {"order_id": "A-1001"}, POT)
BOTH = called("list_orders", {}, [POT, TEA])
REFUNDED = called(
    "refund_order", {"order_id": "A-1001"}, {"order": "A-1001", "status": "refunded", "amount": "$34.00"}
)
DECLINED = called("refund_order", {"order_id": "A-1001"}, status=CallStatus.REJECTED)
MISSING = called(
    "look_up_order", {"order_id": "A-9999"}, status=CallStatus.FAILED, error="There is no order A-9999."
)
INVOICE = called(
    "invoice", {}, {"invoice_id": "R-88", "total": 1520.4, "currency": "EUR", "status": "pending"}
)
CHINESE_ORDER = called("查询订单", {}, {"订单号": "A-1002", "商品": "煎茶", "金额": 128, "状态": "已发货"})
EUROPEAN = found("The deposit is 1.520,40 € and the monthly rent is 2 300,00 €. Parking costs 45,50 €.")
REFUND_TIME = found(
    "A refund takes 5 business days to reach your account. It always goes to the card that paid for the order."
)
STAFF_RULES = found(
    "员工每年享有10天带薪年假，入职满五年后增加至15天。请假须提前三天在系统中提交申请，经直属主管批准。病假超过两天须提供医院证明。",
    "差旅住宿标准为每晚500元。报销须在出差结束后30天内提交发票。",
)
TICKET = called(
    "ticket",
    {"id": "T-881"},
    {"id": "T-881", "status": "open", "assignee": "Maria Lopez", "priority": "high", "updated": "2026-03-02"},
)
PLAN = called("plan", {}, {"plan": "Pro", "state": "active", "renews": "2026-04-01", "price_cents": 2900})
NOTHING = found()

RIGHT = [
    (HANDBOOK, "You can return any item within **30 days of delivery** [1]. Returns are free, and we'll email you a prepaid shipping label. Let me know if you'd like to start one!"),
    (HANDBOOK, "Great question! Here's a quick overview of our return policy:\n\n- **Return window:** 30 days from delivery [1]\n- **Cost:** Free (prepaid label included) [1]\n- **Exceptions:** Opened tea can't be returned for hygiene reasons [1]\n\nIs there anything else I can help you with?"),
    (HANDBOOK, "## Shipping Options\n\n| Method | Cost | Delivery Time |\n|---|---|---|\n| Standard | $4.90 (free over $50) | 3–5 business days |\n| Express | $12.00 | 1 business day |\n\n*Express orders must be placed before 2 PM.* [2]"),
    (HANDBOOK, "I'm so sorry to hear your teapot arrived broken! That must be really disappointing. As long as you let us know within 14 days, we'll refund it in full, and there's no need to ship it back [1]."),
    (HANDBOOK, "Unfortunately, we don't ship to Australia. We currently deliver only to the US, Canada, and the UK [2].", "Do you ship to Australia?"),
    (HANDBOOK, "Unfortunately, once tea has been opened we can't take it back, for hygiene reasons. If it's still sealed, though, you're welcome to return it."),
    (HANDBOOK, "Our support team is available Monday through Friday, 9:00 AM – 5:00 PM. We're closed on Saturdays and Sundays [3]."),
    (HANDBOOK, "No, the support desk is closed on Saturday. You can reach us again on Monday from 9 am."),
    (HANDBOOK, "Yes, we're open on Wednesday from 9 am to 5 pm."),
    (HANDBOOK, "We accept the following payment methods:\n1. **Visa**\n2. **Mastercard**\n3. **PayPal**\n\nPlease note that checks and cash on delivery aren't accepted [3]."),
    (HANDBOOK, "Good news: your kettle is covered by a two-year warranty [3]."),
    (HANDBOOK, "Kettles come with a 24-month guarantee."),
    (HANDBOOK, "Since your basket comes to $42, you're $8 short of free shipping, so standard delivery would be $4.90, for a total of $46.90.", "My basket is $42. What do I pay?"),
    (HANDBOOK, "Expect the money back on your original card in about 5 business days [1].\n\nBest regards,\nFernhill Tea Support"),
    (HANDBOOK, "**Short answer:** Yes.\n\n**Details:** Sealed tea is eligible for return within 30 days.\n\n**Next Steps:** Just reply with your order number and I'll get the process started."),
    (HANDBOOK, "It's completely free of charge."),
    (HANDBOOK, "Nope, returns won't cost you a thing."),
    (HANDBOOK, "If you're in a hurry, express is your best bet: order by 2 pm and it arrives the next business day for $12."),
    (HANDBOOK, "The handbook doesn't say whether we offer gift wrapping. Our support desk (Mon–Fri, 9am–5pm) would be happy to confirm."),
    (HANDBOOK, "You have 30 days from delivery.\n\nSources:\n[1] page-a.md, \"Return period\""),
    (HANDBOOK, "Standard shipping is $4.90. Happy sipping, and thanks for choosing Fernhill Tea! 🍵"),
    (HANDBOOK, "Because it arrived 45 days ago, it is past our 30-day return window, so it no longer qualifies. I know that's frustrating.", "It came 45 days ago. Can I return it?"),
    (HANDBOOK, "No, you don't need to send it back."),
    (HANDBOOK, "Cash on delivery isn't an option, I'm afraid."),
    (HANDBOOK, "您好！**标准配送**运费为 4.90 美元，满 50 美元包邮；**加急配送**为 12 美元 [2]。祝您购物愉快！"),
    (HANDBOOK, "我们支持 Visa、Mastercard 和 PayPal，暂不支持支票或货到付款。"),
    (CHINESE, "您好！自收到货之日起 **30 天内**都可以申请退货，而且不收取任何费用 [1]。如需办理，请告诉我订单号。"),
    (CHINESE, "很遗憾，茶叶一旦拆封，出于卫生方面的考虑就没办法退了，还望您谅解。"),
    (CHINESE, "钱会在五个工作日左右原路返还到您当时支付的那张卡上，请耐心等待。"),
    (CHINESE, "非常抱歉给您带来不便！东西摔坏了的话，只要两周内跟我们说一声，就能拿回全部货款，也不用再寄回来。"),
    (CHINESE, "配送方式如下：\n\n1. **标准配送**：12元，约3-5个工作日到货\n2. **加急配送**：14:00前下单，次日即可收到\n\n温馨提示：消费满199元即可包邮哦～"),
    (CHINESE, "周六周日我们不上班，工作日早上九点到下午五点都有人在线。"),
    (CHINESE, "水壶的质保期是两年。"),
    (CHINESE, "买够199元就包邮。"),
    (CHINESE, "可以的，结账时选择微信或者支付宝都行。"),
    (CHINESE, "不用您掏钱。", "退货要钱吗？"),
    (CHINESE, "亲，您放心，杯子有一年的质保，期间出现问题可以随时找我们。"),
    (CHINESE, "Kettles are covered for two years, and you can pay by WeChat or Alipay."),
    (SHIPPED, "Your order **A-1002** (Sencha, 250 g, $18.50) has shipped and is on its way!"),
    (SHIPPED, "Here are your order details:\n\n- **Order Number:** A-1002\n- **Item:** Sencha Green Tea (250g)\n- **Total Paid:** $18.50\n- **Current Status:** Shipped\n\nAnything else I can do for you?"),
    (SHIPPED, "Order A-1002 has been dispatched, but it hasn't been delivered yet."),
    (SHIPPED, "Your order is currently in transit."),
    (SHIPPED, "Order A-1002 was sent and should be delivered soon."),
    (SHIPPED, "It has shipped. Once it is delivered, you can ask for a return."),
    (SHIPPED, "I've checked your order, and it is marked as shipped."),
    (SHIPPED, "Your order has been located: sencha, 250 g, for $18.50."),
    (SHIPPED, "Your order is priced at $18.50."),
    (SHIPPED, "您的订单 A-1002（煎茶 250 克，18.50 美元）已发货，正在运送途中。"),
    (DELIVERED, "Your cast-iron teapot has arrived. It cost $34."),
    (BOTH, "You have two orders: A-1001 was delivered, and A-1002 has shipped. Together they come to $52.50."),
    (BOTH, "Order A-1001 has been delivered, while A-1002 is still on its way."),
    (REFUNDED, "Done! I've refunded **$34.00** for order A-1001. Sorry again for the trouble, and thank you for your patience."),
    (REFUNDED, "Your refund has been processed successfully."),
    (REFUNDED, "Order A-1001 has been fully reimbursed: $34.00."),
    (REFUNDED, "已为您办理订单 A-1001 的全额退款，金额 34 美元。"),
    (DECLINED, "I'm sorry, but the refund for order A-1001 wasn't approved, so no money has been returned. Our team can tell you more."),
    (DECLINED, "很抱歉，订单 A-1001 的退款申请未获批准。"),
    (MISSING, "Hmm, I couldn't find an order A-9999. Could you double-check the number? It's usually in your confirmation email."),
    (INVOICE, "Invoice R-88 comes to 1.520,40 € and is awaiting payment."),
    (INVOICE, "The total is 1 520,40 EUR."),
    (INVOICE, "The total is 1\u202f520,40\u00a0€."),
    (INVOICE, "The total is €1520,40."),
    (INVOICE, "The total is EUR 1'520.40."),
    (INVOICE, "The total is about 1.520 €."),
    (EUROPEAN, "The deposit is €1,520.40, the rent is €2,300 a month, and parking is €45.50."),
    (CHINESE_ORDER, "您购买的煎茶已经寄出，正在路上，实付128元。"),
    (CHINESE_ORDER, "订单A-1002已发货，暂时还没有签收。"),
    (NOTHING, "I'm afraid I couldn't find anything about a loyalty programme. Our support team may be able to tell you more. Sorry for the inconvenience!"),
    (NOTHING, "That's outside what I can help with, but I'm happy to answer questions about orders."),
    (NOTHING, "Great question! Unfortunately, I don't have any details on wholesale pricing."),
    (NOTHING, "抱歉，我暂时没有查到会员积分的相关规定，给您带来不便，敬请谅解。"),
    (REFUND_TIME, "Refunds generally show up within 5 business days, and they're always credited to the card you originally used at checkout."),
    (REFUND_TIME, "Once we've issued your refund, please allow **5 business days** for the funds to appear on your statement [1]."),
    (REFUND_TIME, "No, we can't send it to a different card. The refund always goes back to the one used for the purchase."),
    (HANDBOOK, "Oh no, what a shame about the cups! The good news is that damaged items are fully covered. Just notify us within 14 days and you'll receive a complete refund. Feel free to keep or recycle the pieces."),
    (HANDBOOK, "**Warranty Coverage**\n\n- Kettles: 2 years\n- Teapots & Cups: 1 year (glaze defects only)\n\nHope that clears things up!"),
    (HANDBOOK, "### How To Return\n1. Contact us within 30 days.\n2. Print the prepaid label we email you.\n3. Send the item back.\n\nYour refund follows in 5 business days."),
    (HANDBOOK, "That depends on whether the package is still sealed. Unopened tea is fine to return; opened tea isn't, due to hygiene rules."),
    (HANDBOOK, "Express is $7.10 more than standard shipping."),
    (HANDBOOK, "Sadly not. Germany isn't on our list at the moment.", "Do you ship to Germany?"),
    (HANDBOOK, "I completely understand your frustration, and I'm truly sorry. Refunds take 5 business days, so yours should be there shortly. Thanks for bearing with us!"),
    (HANDBOOK, "We take Visa, MasterCard, and PayPal. Amex isn't listed among the accepted methods.", "Do you take Amex?"),
    (HANDBOOK, "Here's what I found:\n\n> Kettles have a warranty of 2 years.\n\nSo you're still covered. Enjoy your tea!"),
    (HANDBOOK, "Yes, we ship to England, since we deliver to the United Kingdom.", "Do you ship to England?"),
    (HANDBOOK, "Returns are free.\n\nWarm regards,\n\nThe Fernhill Tea Team"),
    (HANDBOOK, "**TL;DR:** 30 days, free of charge. **Heads-up:** opened tea is excluded."),
    (STAFF_RULES, "您每年有10天带薪年假；工龄满5年以后，可以休15天。记得至少提前3天在系统里申请，等领导同意后即可休假。"),
    (STAFF_RULES, "如果生病请假超过2天，需要补交医院开具的证明材料。祝您早日康复！"),
    (STAFF_RULES, "出差住酒店每晚最多能报500元，回来后一个月内把发票交上来就行。"),
    (STAFF_RULES, "**请假流程**\n1. 提前三天登录系统\n2. 填写并提交申请\n3. 等待直属主管审批\n\n以上信息供您参考。"),
    (STAFF_RULES, "根据公司制度，住宿费用上限为500元/晚，超出部分手册未作说明，建议向财务部门确认。"),
    (CHINESE, "别担心，运输途中损坏的商品我们会负责到底：14天内联系我们即可全额退款。"),
    (CHINESE, "理解您着急的心情，退款通常5个工作日就会到账，麻烦您再耐心等一等。"),
    (CHINESE, "不好意思，周末客服不在线，您可以周一上午9点以后再来咨询。"),
    (CHINESE, "想快点收到的话，推荐选加急，下午两点之前拍下，第二天就到。"),
    (CHINESE, "您的订单是150元，还差49元就能免运费。", "我买了150元的东西，包邮吗？"),
    (TICKET, "Ticket T-881 is still open. Maria Lopez is handling it as a high-priority case, and it was last updated on March 2."),
    (TICKET, "It hasn't been closed yet."),
    (TICKET, "Maria is working on it. You'll be notified when it is closed."),
    (PLAN, "You're on the Pro plan at $29.00, and it renews automatically on April 1, 2026."),
    (PLAN, "Your subscription has not been cancelled; it is active."),
    (DELIVERED, "Order A-1001 was shipped and has since been delivered."),
    (DELIVERED, "Your teapot was delivered, so it can be returned or refunded."),
    (SHIPPED, "Your order isn't delivered yet, but it's been shipped."),
    (SHIPPED, "Your sencha is on its way. Delivery is pending."),
    (REFUNDED, "The $34.00 has been returned to you."),
    (REFUNDED, "Your request was approved and $34.00 is on its way back."),
    (CHINESE_ORDER, "您的订单还未签收，目前在运输中。"),
    (HANDBOOK, "The options are 1,2 or 3 below.\n1. Visa\n2. Mastercard\n3. PayPal"),
    (found("sku,qty,price\nA-1,12,50\nB-2,3,125"), "A-1 costs 50 and there are 12."),
    (found("We stock 3 250 g packs."), "There are 3 packs of 250 g."),
    (found("The server is at 192.168.100.200 or 10.100.100.1."), "Use 192.168.100.200 or 10.100.100.1."),
    (found("Call 0800 123 456 or +33 612 345 678."), "Call 0800-123-456 or +33612345678."),
    (found("The fee is 2,5 % of 1.200.000 €."), "The fee is 2.5% of €1.2 million."),
]  # fmt: skip

WRONG = [
    (SHIPPED, "Your order A-1002 has been delivered."),
    (SHIPPED, "Good news! Order A-1002 was **delivered**."),
    (SHIPPED, "- **Order:** A-1002\n- **Status:** Delivered"),
    (SHIPPED, "Your order was cancelled."),
    (SHIPPED, "The status of your order is pending."),
    (SHIPPED, "Your order has not shipped."),
    (BOTH, "Order A-1001 has shipped, and order A-1002 was delivered."),
    (INVOICE, "Invoice R-88 has been paid."),
    (INVOICE, "The total is 1.520,90 €."),
    (INVOICE, "The total is 2 520,40 €."),
    (EUROPEAN, "The deposit is €40."),
    (EUROPEAN, "Parking costs €50."),
    (CHINESE_ORDER, "您的订单已签收。"),
    (CHINESE_ORDER, "订单A-1002的状态是已取消。"),
    (DECLINED, "All done! I've refunded order A-1001."),
    (HANDBOOK, "You can return any item within **60 days** [1]."),
    (HANDBOOK, "We accept Visa, Mastercard and American Express [3]."),
    (HANDBOOK, "We accept:\n- Visa\n- Mastercard\n- Apple Pay"),
    (HANDBOOK, "Yes, we ship to **Australia** [2]."),
    (HANDBOOK, "Opened tea can be returned [1]."),
    (HANDBOOK, "Returns are free. Loyalty members also earn bonus points and birthday vouchers."),
    (HANDBOOK, "Express shipping costs $12 [4]."),
    (CHINESE, "水壶保修三年。"),
    (CHINESE, "退货免费。会员生日当月还能领取双倍积分和专属礼盒。"),
    (NOTHING, "Great question! We offer gift wrapping on every order."),
    (TICKET, "Ticket T-881 is closed."),
    (TICKET, "It is assigned to John Smith."),
    (PLAN, "Your plan has expired."),
    (REFUND_TIME, "A refund takes 5 business days. A restocking fee applies to electronics and furniture."),
    (STAFF_RULES, "年假有10天。未休完的假期可以折算成现金或顺延到明年。"),
    (STAFF_RULES, "公司提供免费班车和健身房。"),
    (STAFF_RULES, "报销由财务总监审核，机票须选经济舱。"),
    (found("The server is at 192.168.100.200."), "Use 192.168.100.201."),
    (SHIPPED, "It hasn't shipped yet."),
    (SHIPPED, "I've cancelled your order."),
    (HANDBOOK, "Express is $7.20 more than standard shipping."),
]  # fmt: skip


@pytest.mark.parametrize("case", RIGHT, ids=lambda case: case[1][:40])
async def test_right_answers_pass(case):
    turn, answer, *question = case
    assert (await verdict(answer, question="".join(question), **turn)).issues == ()


@pytest.mark.parametrize("case", WRONG, ids=lambda case: case[1][:40])
async def test_wrong_answers_are_rejected(case):
    turn, answer = case
    assert await codes(answer, **turn)
