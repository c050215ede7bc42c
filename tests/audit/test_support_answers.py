"""Model-labelled answers of support desks in many trades, checked as a user checks them."""

# ruff: noqa: E501

import pytest

from turnrail import Auditor

# fmt: off
TRAVEL = "Travel and expenses\nEmployees must book flights through the Navan portal at least 14 days before departure. Economy class is required for flights under 6 hours; premium economy is permitted on longer flights. Hotel costs are capped at $220 per night in New York, San Francisco and London, and $160 elsewhere.\nThe daily meal allowance is $65. Alcohol is not reimbursable. Mileage for a personal car is paid at $0.67 per mile.\nSubmit receipts for any expense above $25 within 30 days. Claims over $1,000 need a director's approval."
BILLING = "Billing FAQ. The Team plan is $12 per seat per month, billed monthly, or $120 per seat billed annually. The Enterprise plan includes SSO, audit logs and a 99.9% uptime SLA. You can cancel at any time under Settings > Billing; access continues until the end of the billing period. We do not issue refunds for partial months. After cancellation, workspace data is retained for 90 days and then permanently deleted. Nonprofits receive a 25% discount."
ACCESS = "VPN access: install GlobalProtect from the Self Service app and sign in with your Okta credentials. The portal address is vpn.acme.example. Passwords must have at least 12 characters and expire every 180 days. Five failed attempts lock the account for 15 minutes. Report lost laptops to security@acme.example or extension 4400 immediately."
ORDER = {"order_id": "SO-48213", "status": "shipped", "placed_at": "2026-05-02T09:14:00Z", "customer": {"name": "Priya Nair", "email": "priya@example.com"}, "items": [{"sku": "LMP-220", "name": "Arc Desk Lamp", "quantity": 2, "unit_price": 39.5}, {"sku": "CBL-USB3", "name": "USB-C Cable", "quantity": 3, "unit_price": 8.99}], "subtotal": 105.97, "discount": 10.6, "shipping_fee": 0, "tax": 7.63, "total": 103.0, "currency": "USD", "shipment": {"carrier": "DHL", "tracking_number": "JD014600003828", "estimated_delivery": "2026-05-07", "signature_required": False}, "gift": False}
FLIGHT = {"booking_ref": "QX7P2M", "passenger": "Tom Becker", "flights": [{"number": "LH 454", "from": "FRA", "to": "SFO", "departs": "2026-08-14T10:25", "arrives": "2026-08-14T12:55", "seat": "34C"}, {"number": "LH 455", "from": "SFO", "to": "FRA", "departs": "2026-08-28T14:40", "arrives": "2026-08-29T10:25", "seat": None}], "checked_bags": 1, "bag_limit_kg": 23, "refundable": False, "change_fee_eur": 150}
INVOICES = [{"invoice": "INV-2041", "amount": 1280.0, "due": "2026-03-15", "status": "paid"}, {"invoice": "INV-2077", "amount": 940.5, "due": "2026-04-15", "status": "overdue"}, {"invoice": "INV-2102", "amount": 615.25, "due": "2026-05-15", "status": "open"}]
LEAVE = {"employee": "Dana Cole", "annual_leave": {"entitlement": 28, "taken": 11.5, "booked": 4}, "sick_days_taken": 2, "carry_over_expires": "2026-03-31"}
POINTS = "会员积分规则：每消费1元积1分，生日当月双倍积分。每100积分可抵扣1元，单笔订单最多抵扣订单金额的50%。积分自获得之日起12个月内有效，过期自动清零。退货时，该订单所得积分将被扣回。积分不可转让，不可兑换现金。年消费满5000元升级为金卡会员，享受9.5折优惠。"
INVOICING = "发票说明：本店默认开具电子普通发票，确认收货后48小时内发送至下单邮箱。如需增值税专用发票，请提供公司名称、纳税人识别号、开户行及账号，审核通过后7个工作日内寄出。发票抬头有误的，可在开票后90天内申请换开一次。运费及优惠券抵扣部分不开具发票。"
CHINESE_ORDER = {"订单号": "20260518773", "状态": "待发货", "商品": [{"名称": "无线耳机", "数量": 1, "单价": 399}, {"名称": "保护套", "数量": 2, "单价": 29.9}], "优惠": 30, "实付": 428.8, "预计发货": "2026-05-20", "收货地址": "杭州市西湖区文三路138号"}
CLINIC = "Appointments can be cancelled free of charge up to 24 hours before the start. Later cancellations and no-shows are charged £35. New patients should arrive 15 minutes early with photo ID and a list of current medication. A standard check-up costs £58 and a hygienist visit £72. Children under 18 are treated free. The practice is open Monday to Thursday 8:30-18:00 and Friday 8:30-14:00. Parking is not available on site."
RENT = "Rent is due on the 1st of each month. A late fee of 5% applies after a 5-day grace period. Tenants may keep up to two cats or dogs under 40 lb, with a $300 deposit per pet. Smoking is prohibited in all units. To end the lease, give 60 days' written notice. The security deposit is returned within 21 days of move-out, less the cost of any damage beyond normal wear. For emergency repairs call 415-555-0142."
CARD = "Lost or stolen cards can be frozen instantly in the mobile app. A replacement arrives in 5-7 business days at no cost; expedited delivery costs $25. ATM withdrawals are limited to $500 a day. Purchases abroad carry a 2.5% foreign transaction fee. Disputes must be filed within 60 days of the statement date, and provisional credit is issued within 10 business days."
HOTEL = {"reservation_id": "H-559021", "status": "confirmed", "guest": "Luis Ortega", "room_type": "Deluxe King", "check_in": "2026-10-09", "check_out": "2026-10-12", "nightly_rate": 189, "taxes": 68.04, "total": 635.04, "breakfast_included": False, "free_cancellation_until": "2026-10-07T18:00"}
STOCK = [{"sku": "CH-100", "name": "Mesh Chair", "warehouse": "Reno", "on_hand": 42, "reserved": 12, "price": 149.0}, {"sku": "DK-300", "name": "Standing Desk", "warehouse": "Reno", "on_hand": 0, "reserved": 0, "price": 529.0, "restock_date": "2026-07-01"}]
USAGE = {"plan": "Growth", "api_calls_used": 82450, "api_calls_limit": 100000, "period_end": "2026-06-30", "overage_price_per_1000": 0.4, "auto_upgrade": False}
ATTENDANCE = "考勤制度：上班时间为9:00至18:00，午休一小时。每月允许迟到两次，每次不超过10分钟；超出部分每次扣款50元。忘记打卡须在三个工作日内在钉钉提交补卡申请，每月限三次。工作日加班按1.5倍工资计算，周末加班优先安排调休。试用期员工不享受远程办公。"
WARRANTY = "保修政策：整机保修一年，电池保修六个月。进水、摔落等人为损坏不在保修范围内，可付费维修。购买后7天内出现质量问题可退货，15天内可换货。送修前请备份数据并关闭查找设备功能。维修周期一般为5至7个工作日，寄修往返运费由我方承担。"
VISIT = {"ticket_id": "GD-30977", "status": "processing", "type": "宽带故障", "engineer": "王磊", "phone": "13800138000", "visit": "2026-06-03 14:00-16:00", "fee": 0}
GYM = "Membership costs $45 a month with a one-time $99 joining fee. Members may freeze their membership for up to 3 months per year for $10 a month. Cancellation requires 30 days' notice. Guests pay $15 per visit and must be accompanied by a member. The pool is open 6am-9pm daily. Members must be at least 16 years old. Towels are provided; lockers require your own padlock."
INSURANCE = "Your policy covers trip cancellation up to $5,000 per person, emergency medical expenses up to $100,000 and lost baggage up to $1,500. A $250 deductible applies to each claim. Pre-existing conditions are excluded. Delays of more than 12 hours are compensated at $150 per day, to a maximum of $750. Claims must be submitted online within 90 days, with original receipts."
PURCHASING = "Purchases under $500 can be made with a company card. Purchases from $500 to $9,999 require a purchase order approved by the department head. Purchases of $10,000 or more need three competing quotes and CFO sign-off. New vendors must submit a W-9 form. Standard payment terms are Net 45."
ACCOUNT = {"account": "****4821", "balance": 2310.45, "currency": "GBP", "transactions": [{"date": "2026-02-03", "merchant": "Tesco", "amount": -54.2}, {"date": "2026-02-05", "merchant": "Netflix", "amount": -10.99}, {"date": "2026-02-06", "merchant": "Tesco", "amount": -23.15}, {"date": "2026-02-07", "merchant": "Salary", "amount": 2100}]}
MEETING = {"event": "Q3 planning", "start": "2026-09-15T13:00:00", "end": "2026-09-15T14:30:00", "room": "B2.14", "attendees": ["Ann Lee", "Raj Patel", "Sofia Rossi"], "recurring": False}
RETURN = {"rma": "RMA-7731", "state": "approved", "reason": "defective", "refund_amount": "64.99", "refund_method": "store_credit", "label_url": "https://shop.example/l/7731", "ship_by": "2026-04-20", "restocking_fee": None}
GUESTS = "酒店入住时间为14:00以后，退房时间为次日12:00之前。延迟退房至18:00加收半天房费。早餐供应时间7:00-10:00，每位68元，1.2米以下儿童免费。酒店不允许携带宠物。住客可免费使用健身房和地下停车场。入住前一天18:00前可免费取消。"
PHONE_PLAN = {"手机号": "139****2468", "套餐": "畅享59", "月费": 59, "流量总量GB": 30, "已用流量GB": 22.5, "话费余额": 16.8, "是否欠费": False, "账单日": "每月1日"}
CARS = "Drivers must be at least 21 and have held a licence for one year. Drivers under 25 pay a surcharge of €18 a day. Cars are supplied with a full tank and must be returned full; otherwise fuel is charged at €2.40 per litre. Each rental includes 250 km a day, and extra distance costs €0.30 per km. Returns more than 59 minutes late are charged as another day. Cars may not be taken outside the EU."
PARENTS = "Birth parents receive 18 weeks of fully paid leave and other parents 8 weeks. Leave must be taken within 12 months of the birth or adoption and may be split into two blocks. Employees are eligible after 6 months of service. Notify HR in Workday 30 days before the leave starts. Health benefits continue during leave. Contractors are not eligible."
COURSE = "The course runs for 10 weeks, with live classes on Tuesdays and Thursdays at 19:00. Sessions are recorded. Tuition is $1,450, or three instalments of $520. Students who withdraw in the first 7 days receive a full refund. A certificate requires 80% attendance and a final project."
PARCEL = {"tracking": "RR482910375GB", "status": "out_for_delivery", "window": {"date": "2026-11-04", "from": "13:00", "to": "15:00"}, "weight_kg": 2.4, "customs_due": 14.2, "attempts": 1, "signature_required": True}
BILL = {"account": "EL-90412", "period": "2026-01-01 to 2026-01-31", "usage_kwh": 412, "previous_usage_kwh": 355, "unit_rate": 0.28, "standing_charge": 16.5, "amount_due": 131.86, "due": "2026-02-18", "autopay": False}
DEALS = [{"name": "Northwind", "stage": "negotiation", "value": 48000, "owner": "Ken Ito", "close": "2026-06-30"}, {"name": "Contoso", "stage": "proposal", "value": 22500, "owner": "Eva Marsh", "close": "2026-07-15"}]
DELIVERY = "生鲜订单满59元起送，配送费6元，满99元免配送费。每日22:00前下单，次日上午送达。生鲜商品不支持七天无理由退货；如有腐烂或缺斤少两，请在签收后24小时内拍照申请售后，核实后按损坏比例退款。目前仅配送上海和苏州市区。"
LOAN = {"合同编号": "DK-260311", "借款金额": 12000, "期数": 12, "已还期数": 5, "每期应还": 1056, "下次还款日": "2026-09-11", "是否逾期": False}

RIGHT = [
    (TRAVEL, "What's the hotel limit in Chicago?", "For Chicago, the cap is $160 per night. The higher $220 limit only applies in New York, San Francisco and London."),
    (TRAVEL, "Can I expense wine at dinner?", "Unfortunately not. Alcohol can't be reimbursed, so you'd need to pay for the wine yourself. The food is covered by your $65 daily meal allowance."),
    (TRAVEL, "I drove 120 miles to a client. What do I get?", "At $0.67 per mile, your 120-mile trip works out to **$80.40**. Remember to file the claim within 30 days."),
    (TRAVEL, "My flight is 9 hours. Which cabin?", "Since your flight is longer than 6 hours, you're allowed to fly premium economy. Be sure to book it in Navan at least two weeks ahead."),
    (TRAVEL, "Meal budget for a 4-day trip?", "You can spend up to $260 on meals (4 days × $65)."),
    (TRAVEL, "Do I need a receipt for an $18 taxi?", "No, you don't need a receipt for that one. Receipts are only required for expenses over $25."),
    (BILLING, "How much for 15 people, and is annual cheaper?", "For 15 seats, monthly billing is $180 per month ($2,160 a year). Annual billing is $1,800, which saves you $360."),
    (BILLING, "What happens to my data if I cancel?", "Nothing disappears right away. You keep access until your current billing period ends, and we hold on to your workspace data for 90 days. After that it's erased for good, so export anything important beforehand."),
    (BILLING, "We're a charity. Any deal?", "Yes! Nonprofit organizations qualify for 25% off, which brings the Team plan down to $9 per seat each month."),
    (BILLING, "Do you support single sign-on?", "Yes, Single Sign-On (SSO) is available on the Enterprise plan."),
    (ACCESS, "I'm locked out", "Your account locks after 5 wrong password attempts. It unlocks automatically after 15 minutes, so just wait a little and try again."),
    (ACCESS, "How do I get on the VPN?", "Here's how to connect:\n\n1. Open **Self Service** and install **GlobalProtect**.\n2. Launch it and enter `vpn.acme.example` as the portal.\n3. Log in using your Okta username and password.\n\nLet me know if you run into trouble!"),
    (ACCESS, "How often do passwords change?", "Every 180 days, or roughly every six months."),
    (ORDER, "Where's my order?", "Hi Priya, your order SO-48213 shipped with DHL and should arrive by Thursday, May 7. The tracking number is JD014600003828. No signature is needed."),
    (ORDER, "Break down the charge", "Here's the breakdown:\n\n| Item | Qty | Price | Amount |\n|---|---|---|---|\n| Arc Desk Lamp | 2 | $39.50 | $79.00 |\n| USB-C Cable | 3 | $8.99 | $26.97 |\n\nSubtotal: $105.97\nDiscount: -$10.60\nShipping: free\nTax: $7.63\n**Total: $103.00**"),
    (ORDER, "Did I get the discount?", "Yes, a 10% discount ($10.60) was taken off your $105.97 subtotal, and you weren't charged for shipping."),
    (ORDER, "How many things did I order?", "You ordered 5 items in total: two Arc Desk Lamps and three USB-C cables."),
    (FLIGHT, "When do I fly?", "You leave Frankfurt on August 14 at 10:25 AM on LH454 and land in San Francisco at 12:55 PM. Your seat is 34C."),
    (FLIGHT, "Can I get my money back?", "Your ticket is non-refundable, but you can change it for a fee of €150."),
    (FLIGHT, "Baggage and return seat?", "You have one checked bag of up to 23 kg (about 50 lb). You still need to pick a seat for the return flight, LH 455."),
    (INVOICES, "What do we owe?", "You have two unpaid invoices totalling $1,555.75: INV-2077 ($940.50, overdue since April 15) and INV-2102 ($615.25, due May 15). INV-2041 is already paid."),
    (LEAVE, "How much leave is left?", "You have 12.5 days left. Of your 28 days, you've taken 11.5 and have another 4 booked."),
    (POINTS, "积分会过期吗？", "会的。积分的有效期是一年，从获得当天开始计算，到期后系统会自动清零，建议您尽早使用哦。"),
    (POINTS, "我有3500积分，能抵多少钱？", "按照100积分抵1元计算，您的3500积分可以抵扣35元，但不能超过订单金额的一半。"),
    (POINTS, "积分能给我朋友吗？", "很抱歉，积分仅限本人账户使用，不能转赠给他人，也不能换成现金。"),
    (POINTS, "金卡有什么优惠？", "一年内累计消费达到5000元即可成为金卡会员，购物可享九五折。"),
    (INVOICING, "抬头写错了怎么办？", "别担心，开票后90天内可以申请重新开具，不过只有一次机会，提交前请仔细核对新的抬头信息。"),
    (INVOICING, "怎么开专票？", "开专票需要您提供以下资料：\n1. 公司名称\n2. 税号\n3. 开户银行和账号\n\n审核通过后，我们会在7个工作日内邮寄给您。"),
    (CHINESE_ORDER, "我的订单发了吗？", "您的订单20260518773还没有发货，仓库正在备货，预计5月20日发出，将寄往杭州市西湖区文三路138号。"),
    (CHINESE_ORDER, "钱是怎么算的？", "无线耳机399元，保护套2个共59.8元，合计458.8元，减去优惠30元，实付428.8元。"),
    (CLINIC, "I need to cancel, it's in 3 hours", "Because your appointment is less than 24 hours away, a £35 late cancellation fee would apply. Would you still like me to go ahead?"),
    (CLINIC, "Check-up and hygienist together?", "Both together would be £130 (£58 for the check-up plus £72 for the hygienist)."),
    (CLINIC, "First visit, what do I bring?", "Welcome! Just bring some photo identification and a list of any medicines you're taking, and aim to get here a quarter of an hour before your slot."),
    (CLINIC, "My son is 9. Cost?", "There's nothing to pay for your son, as treatment is free for anyone under 18."),
    (CLINIC, "Friday hours?", "We close early on Fridays: 8:30 am to 2 pm."),
    (RENT, "Rent is $1,800. Late fee?", "The late fee would be $90, which is 5% of your $1,800 rent. It only kicks in once the 5-day grace period has passed."),
    (RENT, "Two cats ok?", "Yes, two cats are fine. The deposit is $300 each, so $600 altogether."),
    (RENT, "Can I smoke inside?", "No, smoking isn't allowed in any of the apartments."),
    (RENT, "Moving out?", "You'll need to notify us in writing 60 days (about two months) in advance. We'll send your deposit back within three weeks after you leave, minus any deductions for damage."),
    (RENT, "Pipe burst!", "That counts as an emergency. Please call (415) 555-0142 right away."),
    (CARD, "Lost my wallet", "Sorry to hear that! First, freeze your card in the app so nobody else can use it. Then order a new one: standard delivery is free and takes 5 to 7 business days, or you can pay $25 to get it faster."),
    (CARD, "Fee on a $200 purchase in Spain?", "You'd pay a $5 fee (2.5%), making it $205 overall."),
    (CARD, "I don't recognise a charge", "You can dispute it, as long as you do so within 60 days of the statement date. You'll see a temporary credit within 10 business days."),
    (HOTEL, "Confirm my booking", "You're all set, Mr. Ortega. Reservation H-559021 is confirmed for a Deluxe King room, October 9–12 (3 nights), at $189 per night. With taxes, the total is $635.04."),
    (HOTEL, "Breakfast?", "Breakfast isn't part of your rate."),
    (HOTEL, "Cancel?", "You can cancel without penalty until 6:00 PM on October 7, two days before check-in."),
    (HOTEL, "Before tax?", "The room charge before taxes is $567."),
    (STOCK, "Can I order 25 chairs?", "Yes. We have 42 Mesh Chairs in Reno, 12 of which are reserved, leaving 30 available. 25 chairs would cost $3,725."),
    (STOCK, "Desks?", "The Standing Desk is sold out at the moment. More are expected on July 1st."),
    (USAGE, "Usage?", "You've used 82,450 of your 100,000 API calls (82%), so 17,550 remain until June 30."),
    (USAGE, "If I go over?", "Extra usage is billed at $0.40 per 1,000 calls. Auto-upgrade is turned off, so you'll stay on Growth."),
    (ATTENDANCE, "忘打卡了怎么办？", "没关系，您在3个工作日内打开钉钉提交补卡申请就可以了。注意每个月最多只能补3次。"),
    (ATTENDANCE, "我还在试用期，能在家办公吗？", "暂时不行，试用期内不能远程办公，需要到公司上班。"),
    (ATTENDANCE, "几点上班？", "早上9点上班，下午6点下班，中午休息1小时。"),
    (WARRANTY, "手机掉水里了能保修吗？", "很遗憾，进水属于人为损坏，无法免费保修，不过您可以选择自费维修。寄出之前记得先备份好重要数据。"),
    (WARRANTY, "电池保多久？", "电池的保修期为半年，整机是12个月。"),
    (WARRANTY, "寄修要运费吗？", "不需要，来回的快递费都由我们出，通常5-7个工作日就能修好。"),
    (VISIT, "师傅什么时候来？", "您的工单GD-30977正在处理中，王磊师傅将于6月3日下午2点到4点上门，联系电话138-0013-8000，本次上门不收费。"),
    (VISIT, "When is the visit?", "Engineer Wang Lei is scheduled to visit on June 3 between 2 and 4 PM. There's no charge."),
    (GYM, "What do I pay to start?", "Your first month comes to $144: the $45 monthly dues plus a $99 sign-up fee that you only pay once."),
    (GYM, "I'm away for two months", "You could put your membership on hold instead of cancelling. Freezing is $10/month, so two months would run you $20."),
    (GYM, "Can my 14-year-old join?", "Not yet, I'm afraid. The minimum age is 16, so they'd have to wait another 2 years."),
    (GYM, "What should I bring?", "Just a padlock for your locker. Towels are on us!"),
    (GYM, "Can I bring a friend?", "Absolutely! Friends are welcome for $15 a visit, as long as they come in with you."),
    (INSURANCE, "My $900 suitcase was lost", "Lost luggage is covered up to $1,500. After the $250 deductible, you'd get back $650. File online within 90 days and keep your receipts handy."),
    (INSURANCE, "Is my asthma covered?", "Unfortunately, conditions you had before buying the policy aren't covered, so asthma-related treatment would likely be excluded."),
    (INSURANCE, "Delay cover?", "If you're held up for over 12 hours, you get $150 a day, capped at $750 (that's 5 days)."),
    (INSURANCE, "Medical limit?", "Medical emergencies are covered up to $100K."),
    (PURCHASING, "I need a $2,400 laptop", "A $2,400 purchase falls in the $500–$9,999 range, so it needs a PO signed off by your department head. Competing quotes aren't necessary."),
    (PURCHASING, "When do vendors get paid?", "Vendors are normally paid within 45 days (Net 45)."),
    (ACCOUNT, "How much at Tesco?", "You spent £77.35 at Tesco across 2 transactions: £54.20 on 3 Feb and £23.15 on 6 Feb."),
    (ACCOUNT, "Balance?", "The account ending in 4821 has a balance of £2,310.45. Your salary of £2,100 came in on 7 February."),
    (ACCOUNT, "Total spending?", "Your outgoings add up to £88.34."),
    (MEETING, "When's planning?", "Q3 planning is on Tuesday, Sept 15, from 1:00 to 2:30 PM (90 minutes) in room B2.14."),
    (MEETING, "Who's coming?", "Three people are attending: Ann, Raj and Sofia. It's a one-off meeting rather than a recurring one."),
    (MEETING, "How long?", "It runs for 1.5 hours, starting at 1 PM."),
    (RETURN, "My return?", "Good news, your return (RMA-7731) has been approved! [Download your label](https://shop.example/l/7731) and drop the package off by April 20. You'll receive $64.99 in store credit, with no restocking fee."),
    (RETURN, "Restocking fee?", "The restocking fee is waived, so you get the full $64.99."),
    (GUESTS, "能带狗吗？", "非常抱歉，本酒店谢绝宠物入住，建议您提前安排好寄养。"),
    (GUESTS, "两个大人早餐多少钱？", "早餐每位68元，两位一共136元，用餐时间是早上7点到10点。"),
    (GUESTS, "可以晚点退房吗？", "可以的。正常是中午12点前退房，最晚可延至下午6点，需要额外支付半天的房费。"),
    (GUESTS, "停车收费吗？", "不收费，住店客人可以把车停在地下车库。"),
    (PHONE_PLAN, "还剩多少流量？", "您本月共有30GB流量，已使用22.5GB，还剩7.5GB。"),
    (PHONE_PLAN, "余额够下个月吗？", "您当前余额16.8元，而月费是59元，还差42.2元，建议在1号之前充值。"),
    (CARS, "I'm 23, renting for 4 days.", "You can rent with us, but as you're under 25 there's a young driver surcharge of €18 per day, so €72 for your 4 days."),
    (CARS, "Do I have to refuel?", "Yes, please bring the car back with a full tank. If you don't, we'll top it up and bill you €2.40 a litre."),
    (CARS, "Can I drive to Switzerland?", "Unfortunately not. Our cars have to stay within the EU, and Switzerland isn't a member."),
    (CARS, "What if I'm 30 minutes late?", "That's fine. There's a 59-minute grace period, so you won't be charged anything extra."),
    (CARS, "How far can I go in 3 days?", "Three days gives you 750 km. Beyond that it's 30 cents per kilometre."),
    (PARENTS, "I'm going to be a dad.", "Congratulations! As a non-birth parent you get 8 weeks at full pay, which you can take all at once or in two parts during the baby's first year."),
    (PARENTS, "I started 4 months ago.", "You're not eligible just yet. You need 6 months of service, so you'll qualify in 2 more months."),
    (PARENTS, "How do I apply?", "Submit your request to HR through Workday at least a month before your first day off."),
    (COURSE, "What if I miss a class?", "Every session is recorded, so you can catch up later. Just keep your attendance at 80% or above if you want the certificate."),
    (COURSE, "When are classes?", "Classes meet twice a week, on Tuesday and Thursday evenings at 7 pm, for ten weeks."),
    (PARCEL, "Where is it?", "Your parcel is out for delivery and should reach you between 1 and 3 pm on 4 November. Someone will need to sign for it."),
    (PARCEL, "Anything to pay?", "Yes, there's a customs charge of £14.20 outstanding on RR482910375GB."),
    (BILL, "Why is my bill higher?", "You used 412 kWh in January, 57 kWh (about 16%) more than the month before."),
    (BILL, "Explain the total.", "It's 412 kWh × $0.28 = $115.36, plus the $16.50 standing charge, for a total of $131.86."),
    (BILL, "Will it be taken automatically?", "No, autopay isn't set up on this account. Please pay by February 18."),
    (DEALS, "Pipeline?", "There are 2 deals in the pipeline, worth $70.5K combined. The larger is Northwind ($48,000), which Ken Ito expects to close by June 30."),
    (DEALS, "Who has Contoso?", "Eva Marsh owns Contoso. It's at the proposal stage, with a target close date of July 15."),
    (DELIVERY, "我买了80元，要运费吗？", "需要的，您的订单是80元，要付6元配送费；再凑19元就可以免运费啦。"),
    (DELIVERY, "草莓烂了怎么办？", "实在抱歉！请您在签收后24小时内拍几张照片提交售后申请，我们核实后会按坏果的比例给您退款。"),
    (DELIVERY, "杭州能送吗？", "不好意思，杭州暂时还送不到，现在只覆盖上海和苏州的市区。"),
    (DELIVERY, "今晚9点下单什么时候到？", "晚上10点前下的单，明天上午就能送到。"),
    (LOAN, "还剩几期？", "您一共分12期，已经还了5期，还剩7期，每期1056元。"),
    (LOAN, "下次什么时候还？", "下一个还款日是9月11日，应还1,056元，请保证卡内余额充足。"),
]

WRONG = [
    (TRAVEL, "Hotel limit in London?", "The cap in London is $250 per night."),
    (TRAVEL, "Can I expense wine?", "Yes, alcohol is reimbursable."),
    (TRAVEL, "Gym?", "Hotel gym fees, laundry and airport lounge passes are reimbursed too."),
    (BILLING, "Data?", "Your data is retained for 60 days after cancellation."),
    (BILLING, "Integrations?", "The Team plan integrates with Salesforce and Slack."),
    (ACCESS, "Lost laptop", "Email helpdesk@acme.example right away."),
    (ORDER, "Where?", "Your order was delivered on May 7."),
    (ORDER, "Carrier?", "It shipped with FedEx."),
    (ORDER, "Lamp?", "The Arc Desk Lamp costs $8.99 each."),
    (FLIGHT, "Refund?", "Your ticket is refundable."),
    (INVOICES, "Owe?", "INV-2077 is for $615.25."),
    (LEAVE, "Left?", "You have 14 days left."),
    (POINTS, "有效期？", "积分两年内有效。"),
    (POINTS, "还有什么？", "金卡会员还可以免费停车，并获赠机场贵宾厅服务。"),
    (CHINESE_ORDER, "发了吗？", "您的订单已发货。"),
    (CLINIC, "Fee?", "The no-show fee is £45."),
    (CLINIC, "Parking?", "Parking is available on site."),
    (CLINIC, "More?", "We also offer teeth whitening, braces and implants with interest-free finance."),
    (RENT, "Notice?", "You must give 30 days' written notice."),
    (RENT, "Pay?", "You can pay rent through Zelle or Venmo."),
    (CARD, "ATM?", "You can withdraw $800 a day."),
    (HOTEL, "Breakfast?", "Breakfast is included."),
    (HOTEL, "Out?", "Check-out is on October 13."),
    (STOCK, "Desk?", "The Standing Desk costs $149."),
    (USAGE, "Left?", "You have 27,550 calls left."),
    (ATTENDANCE, "扣多少？", "迟到每次扣款100元。"),
    (WARRANTY, "还有？", "维修期间我们会借给您备用手机，并赠送贴膜。"),
    (VISIT, "几点？", "师傅将于6月4日上门。"),
    (GYM, "Guests?", "Guests pay $20 per visit."),
    (GYM, "More?", "You also get unlimited yoga classes, sauna access and a personal trainer."),
    (INSURANCE, "Skiing?", "Your policy also covers skiing accidents and rental car damage."),
    (INSURANCE, "Deductible?", "The deductible is $1,000."),
    (PURCHASING, "Terms?", "Payment terms are Net 30."),
    (ACCOUNT, "Netflix?", "Netflix charged you £12.99."),
    (MEETING, "When?", "It starts at 3 PM."),
    (RETURN, "Return?", "Your return was rejected."),
    (GUESTS, "宠物？", "酒店允许携带宠物。"),
    (GUESTS, "还有？", "您还可以享受接机、洗衣和室内泳池。"),
    (PHONE_PLAN, "流量？", "您还剩9.5GB流量。"),
    (CARS, "Minimum age?", "You need to be at least 19."),
    (CARS, "Can I leave the EU?", "Yes, cars may be taken outside the EU."),
    (CARS, "What's included?", "Every rental comes with roadside assistance, a child seat and satellite navigation."),
    (PARENTS, "How long?", "Birth parents get 26 weeks."),
    (PARENTS, "Contractors?", "Contractors are eligible."),
    (COURSE, "When?", "Classes are on Mondays and Wednesdays."),
    (COURSE, "Price?", "Tuition is $1,540."),
    (PARCEL, "When?", "It will arrive on 5 November."),
    (BILL, "Autopay?", "Autopay is enabled."),
    (BILL, "How much?", "You owe $113.86."),
    (DEALS, "Contoso?", "Contoso is worth $48,000."),
    (DELIVERY, "运费？", "配送费是8元。"),
    (LOAN, "每期多少？", "每期应还1065元。"),
]
# fmt: on


@pytest.mark.parametrize("case", RIGHT, ids=lambda case: case[2][:40])
async def test_right_answers_pass(case):
    evidence, question, answer = case
    assert (await Auditor("lexical").acheck(answer, [evidence], question)).issues == ()


@pytest.mark.parametrize("case", WRONG, ids=lambda case: case[2][:40])
async def test_wrong_answers_are_rejected(case):
    evidence, question, answer = case
    assert (await Auditor("lexical").acheck(answer, [evidence], question)).issues
