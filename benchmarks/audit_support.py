"""The checks without a model on support answers that the rules were not tuned on.

    python benchmarks/audit_support.py

The answers are model-written and model-labelled. Before tuning rules on them, move them to the
tests and write others.
"""

# ruff: noqa: E501

import argparse

from turnrail import Auditor

# fmt: off
STORAGE = """Units are rented by the month: small $49, medium $89, large $139. The first month is half price. Gate access is from 6:00 to 22:00 with your PIN. Insurance is mandatory and costs $11 a month. Food, fuel and live animals may not be stored. Accounts more than 10 days overdue are charged $20 and lose gate access."""
SUPPORT = """Severity 1 incidents get a first response within 30 minutes, around the clock. Severity 2 incidents get one within 4 business hours. If monthly uptime falls below 99.5%, customers receive a credit of 10% of the monthly fee. Credits must be requested in writing within 30 days. Scheduled maintenance does not count as downtime."""
RAIL = """Advance tickets are valid only on the booked train and cannot be refunded. They can be changed before departure for £10 plus any difference in fare. Children aged 5 to 15 travel at half fare. Bicycles travel free but need a reservation. Passengers delayed by 60 minutes or more may claim the full fare."""
PAYSLIP = {"employee": "Omar Haddad", "month": "2026-04", "gross": 5200, "income_tax": 884, "pension": 260, "health": 145.5, "net": 3910.5, "paid_on": "2026-04-28"}
REPAIR = {"job": "WO-1184", "vehicle": "2019 Honda Civic", "status": "waiting_for_parts", "lines": [{"name": "Brake pads", "price": 129.0}, {"name": "Oil change", "price": 59.95}], "ready": "2026-03-12T16:00", "loaner_car": False}
TICKETS = [{"id": "HD-301", "title": "Printer offline", "status": "closed", "owner": "Mia Wong"}, {"id": "HD-318", "title": "Cannot log in", "status": "open", "owner": "Sam Ortiz"}]
LIBRARY = "每位读者最多可借10册图书，借期30天，可续借一次，续借期为15天。逾期每册每天收取0.2元。图书遗失按原价的两倍赔偿。期刊和工具书仅供馆内阅览，不外借。开馆时间为周二至周日9:00-20:00，周一闭馆。"
TRAIN = {"车次": "G1372", "出发站": "上海虹桥", "到达站": "长沙南", "发车时间": "2026-10-01 08:15", "到达时间": "2026-10-01 13:45", "票价": 478, "张数": 2, "已改签": False}

RIGHT = [
    (STORAGE, "What's a medium with insurance?", "A medium unit is $89 a month, and the required insurance adds $11, so you're looking at $100 a month."),
    (STORAGE, "First month for a small one?", "Your first month is 50% off, so the small unit is just $24.50."),
    (STORAGE, "Can I come at midnight?", "Sorry, no. The gate only opens between 6 am and 10 pm."),
    (STORAGE, "Can I store my mower?", "Fuel isn't allowed in the units, so you'd need to drain the tank first."),
    (STORAGE, "I'm two weeks late.", "Since you're more than 10 days behind, a $20 late fee applies and your gate access is suspended."),
    (SUPPORT, "Production is down on a Sunday.", "Severity 1 issues are covered 24/7, and you'll hear from us within half an hour."),
    (SUPPORT, "Uptime was 99.1% and we pay $3,000.", "At 99.1% you're below the 99.5% commitment, which entitles you to a 10% credit, or $300. Send a written request within 30 days."),
    (SUPPORT, "Does maintenance count?", "No, planned maintenance windows are excluded from the downtime calculation."),
    (RAIL, "Can I take an earlier train?", "Not with your current ticket, but you can switch it before you travel for a £10 fee, plus the price difference if the new train costs more."),
    (RAIL, "Adult fare is £64. My daughter is 8.", "She qualifies for the child fare, which is half price: £32."),
    (RAIL, "Can I bring my bike?", "Yes, bikes go free. You just need to reserve a space."),
    (RAIL, "We were 75 minutes late.", "Sorry about the delay. As it was over an hour, you can claim your whole fare back."),
    (PAYSLIP, "What was deducted?", "Deductions for April came to $1,289.50: $884 in income tax, $260 for your pension and $145.50 for health cover."),
    (PAYSLIP, "When was I paid?", "Your take-home pay of $3,910.50 was deposited on April 28."),
    (PAYSLIP, "What share goes to pension?", "You contribute $260, which is 5% of your $5,200 gross salary."),
    (REPAIR, "Is my car ready?", "Not yet. We're still waiting on parts for your Civic, and expect it to be ready on March 12 at 4 pm."),
    (REPAIR, "What will it cost?", "The estimate is **$188.95**:\n- Brake pads: $129.00\n- Oil change: $59.95"),
    (TICKETS, "Any open tickets?", "Just one: HD-318 (\"Cannot log in\"), assigned to Sam Ortiz. The printer ticket, HD-301, has been closed."),
    (TICKETS, "Who fixed the printer?", "Mia Wong handled that one."),
    (LIBRARY, "最长能借多久？", "借期是30天，到期前可以续借一次，再延长15天，加起来最长45天。"),
    (LIBRARY, "3本书晚了5天，罚多少？", "每本每天0.2元，3本逾期5天，一共是3元。"),
    (LIBRARY, "杂志能借回家吗？", "不可以哦，期刊只能在馆里看。"),
    (LIBRARY, "周一开门吗？", "周一不开放，其余六天都是早上9点到晚上8点开馆。"),
    (TRAIN, "我的车几点？", "您乘坐的G1372次列车10月1日早上8点15分从上海虹桥出发，13:45抵达长沙南，全程5.5小时。"),
    (TRAIN, "一共多少钱？", "每张478元，两张共956元。"),
]
WRONG = [
    (STORAGE, "Large?", "A large unit is $159 a month."),
    (STORAGE, "Security?", "The site has cameras, guards and climate control."),
    (STORAGE, "Is insurance optional?", "Insurance is optional."),
    (SUPPORT, "Severity 2?", "You'll get a response within 8 business hours."),
    (SUPPORT, "Maintenance?", "Scheduled maintenance counts as downtime."),
    (RAIL, "Refund?", "Advance tickets can be refunded."),
    (RAIL, "Bikes?", "Bicycles cost £10."),
    (PAYSLIP, "Net?", "Your net pay was $3,190.50."),
    (PAYSLIP, "Pension?", "Your pension is $884."),
    (REPAIR, "When?", "It will be ready on March 14."),
    (TICKETS, "HD-318?", "HD-318 is closed."),
    (TICKETS, "Who has HD-318?", "HD-318 is with Mia Wong."),
    (LIBRARY, "能借几本？", "最多可以借20册。"),
    (LIBRARY, "还有什么？", "馆内还提供免费打印、咖啡和儿童托管。"),
    (TRAIN, "几点发车？", "列车9点15分发车。"),
]
# fmt: on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--show", action="store_true", help="print each answer that was misjudged")
    show, auditor = parser.parse_args().show, Auditor("lexical")
    for name, cases in (("Right", RIGHT), ("Wrong", WRONG)):
        rejected = 0
        for evidence, question, answer in cases:
            verdict = auditor.check(answer, [evidence], question)
            rejected += not verdict.passed
            if show and verdict.passed != (cases is RIGHT):
                print(repr(answer), [issue.message for issue in verdict.issues])
        print(f"{name} answers rejected: {rejected} of {len(cases)}")


if __name__ == "__main__":
    main()
