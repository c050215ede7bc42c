"""Words that state nothing which evidence could support.

A published stop list is made for search, and holds words that change an answer: "free", "open", "bill". So
it only lowers a word's weight (see `scoring`), and the words that are skipped outright are listed here.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _words(
    """no not nor neither never none nothing without cannot unable unavailable unknown unclear unspecified
    lack lacks lacking absence absent except false"""
)
GRAMMAR = NEGATIONS | _words(
    """a an the this that these those it its itself they them their theirs themselves he him his himself she
    her hers herself i me my mine myself we us our ours you your yours yourself who whom whose which what
    when where why how whether whatever whichever there here am is are was were be been being do does did
    done doing have has had having will would shall should can could may might must s t d m ll re ve don
    doesn didn isn aren wasn weren hasn haven hadn won wouldn couldn shouldn and or but so yet if then than
    as because since while although though however unless until once of in on at to from by for with within
    into onto about above below over under between among through throughout during before after against
    around across along up down out off per via upon toward towards despite regarding including such like
    unlike all any some each every both either other others another more most much many few several less
    least own same very too also just only even still already again further now currently quite rather
    really else anything something everything anyone someone etc eg ie e g therefore thus hence additionally
    furthermore moreover overall finally lastly instead otherwise meanwhile respectively approximately
    roughly nearly almost generally typically usually often various certain get gets got getting make makes
    made take takes go goes going come comes"""
)
SOURCES = _words(
    """information info detail details answer answers evidence source sources document documents
    documentation passage passages context text article handbook knowledge base data record records result
    results search searched find found know aware sure mention mentions mentioned specify specifies
    specified say says said stated provided given relevant covered listed"""
)
"""How an answer speaks of what it rests on."""
CONVERSATION = SOURCES | _words(
    """hello hi hey greetings morning afternoon evening night goodbye bye thanks thank welcome please sorry
    apologies apologize apologise afraid unfortunately glad happy pleasure nice good great wonderful lovely
    fine well alright right ok okay yes certainly course absolutely understood understand noted note problem
    worries anytime help helps helped helpful helping assist assistance assistant question questions ask
    asked asking request let tell hope hear meet see talk chat soon later today day care enjoy rest ready
    need needs want based according summary summarize summarise conclusion follows following example
    specific specifically able provide provides set way back json sadly nope moment sounds correct"""
)
STOPWORDS = GRAMMAR | CONVERSATION

CHINESE_NEGATION = "[不没未无否]"
CHINESE_SOURCES = (
    "信息|资料|文档|文件|手册|知识库|记录|结果|内容|答案|依据|搜索|检索|查询|找到|查到|知道|清楚|确定"
    "|了解|提到|提及|说明|回答"
)
CHINESE_STOPWORDS = (
    f"{CHINESE_SOURCES}|[早晚]上好|[上中下]午好|不客气|客气|谢谢|感谢|欢迎|再见|抱歉|对不起|不好意思|遗憾|"
    "高兴|乐意|放心|出现|认识|明白|收到|帮助|帮忙|协助|助手|服务|问题|需要|告诉|随时|希望|今天|根据|按照|"
    "相关|关于|有关|提供|显示|如下|以下|具体|详细|目前|现在|当前|暂时|已经|可以|能够|可能|应该|应当|必须|"
    "无法|因为|所以|因此|由于|如果|但是|不过|然而|而且|并且|以及|或者|另外|此外|同时|其中|其他|什么|任何|"
    "非常|一下|一些|一个|进行|通过|对于|之后|之前|以内|之内|大约|左右|一般|通常|当然|"
    "[的了是在和与及或也都就还又很会能要可将已被把给对从向到于为由以之其该此这那您你我他她它们有不没未无"
    "吗呢吧啊呀哦嗯好请帮个等中内并而但则即需]"
)

GENERAL = _words(
    """ability accept access accompany account achieve acknowledge action activity addition additional address
    adjust advise agree aim alternative apply approach argue aspect attempt attention author average avoid
    basic basis benefit bring broad brought challenge characterize check choice choose circumstance cite claim
    combination combine common compare complete conclude condition conduct confirm consist continue contribute
    create critical crucial deal decide decision define demonstrate depend desire determine develop difficult
    discuss easy effort emphasize enable encourage engage enhance ensure enter essential establish event
    eventually exist expect experience explain express extent factor feature feel final focus form function
    future goal handle highlight hold idea identify impact improve incident include increase individual
    initial intend involve issue item lead leave led left level lot maintain major manner matter meant method
    multiple numerous observe occur offer ongoing option original outcome people perform period person piece
    plan positive practice prefer prepare primary prior process produce promote proper purpose raise range
    reach receive recognize recommend refer reflect regular rely remain remember report represent require
    respond response reveal role seek sense separate serve share simple simply situation start statement step
    subject subsequently suitable support term time told topic total type typical ultimately undergo urge
    variety vary view worth"""
)
"""Words that paraphrase brings in whatever the subject, beyond those of the published list."""
EVERYDAY_CHARACTERS = frozenset(
    "来去回上下里出到过起给拿用做办说看想找问让跟得着地候时间期次些点样么儿子东西事人家方面边前后再才只"
    "全每各另总共多少大小一几张件种条份行成算是没法话心放当原先正真太更最比较直接然如果旦所哈啦哟嘛亲"
)
"""What speech adds to any subject: directions, light verbs, measure words and particles."""
