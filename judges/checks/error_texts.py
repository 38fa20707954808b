"""How tools word a failure, a business "no" and an empty search. Each function reads only the start of a text."""

import re
from itertools import islice

import re2

LONGEST_NOTICE = 400
"""A longer text is content, unless it opens as an error does."""

_LOOKAROUND = re.compile(r"\(\?<?[=!][^()]*(?:\([^()]*\))?\)")


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.DOTALL)


class _Phrases:
    """Written in lower case, and sought in a lowered text: several times quicker than a pattern that ignores case."""

    def __init__(self, source: str, cased: str = r"\A(?!)") -> None:
        """`cased` has further phrases, whose case matters."""
        self._lowered, self._cased = re.compile(source, re.DOTALL), re.compile(cased)
        # RE2 rules a text out far sooner. It has no lookarounds, so it finds too much, and its `\w` is ASCII alone.
        self._sign = re2.Set.SearchSet()
        self._sign.Add("(?s)" + _LOOKAROUND.sub("", source).replace(r"\Z", "$"))
        self._sign.Compile()

    def search(self, text: str) -> re.Match[str] | None:
        lowered = text.lower()
        first = self._lowered.search(lowered) if not text.isascii() or self._sign.Match(lowered.encode()) else None
        other = self._cased.search(text)
        return other if first is None or (other and other.start() < first.start()) else first


_EXCEPTION = r"(?-i:[\w.]{1,80}(?:Error|Exception|Timeout))"
_HTTP_REASON = (
    r"internal server error|bad gateway|service (?:temporarily )?unavailable|gateway time-?out|too many requests"
    r"|unauthori[sz]ed|forbidden|bad request|request time-?out|method not allowed|not implemented"
)
_ERROR_OPENING = _pattern(
    r"\W{0,9}(?:Traceback \(most recent call last\)|tool_use_error>|(?:error|fatal|failed|failure)[\]>]"
    r"|(?:(?:tool|mcp|fatal|internal|unexpected|unhandled|uncaught|api|database|sql|network|server|connection|http"
    r"|runtime|syntax|system|unknown|(?:input )?validation|authentication) )?"
    r"(?:error|exception|fatal|panic|failed|failure|fehler|erreur|errore?|erro|ошибка|错误|エラー|오류)"
    r"(?: code)?(?: [-(]?\d{3,5}\)?(?: \(\w+\))?)?\**(?: ?[:：!]| [-–—] |\W{0,3}\Z)"
    rf"|{_EXCEPTION}(?:[:(]|\Z)|(?-i:[\w.]{{1,80}}Error\) |Errno -?\d|ORA-\d{{5}}|SQLSTATE)|curl: \(\d|rpc error"
    r"|an? (?:\w+ ){0,2}(?:error|exception) (?:has )?occurred|exception in thread|\d+ validation errors? for"
    r"|error (?:while|when|during)\b|error (?!handling)\w{2,20}ing(?: [^\n:]{1,80})?:"
    r"|(?:connect |getaddrinfo |read )?(?-i:E(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|ACCES|NOENT|PIPE))\b"
    r"|(?-i:UNAVAILABLE|RESOURCE_EXHAUSTED|DEADLINE_EXCEEDED|PERMISSION_DENIED|UNAUTHENTICATED):"
    r"|(?:tool(?: call| execution)?|request|execution|search|query|command) (?:failed|timed out)(?:\W{0,2}(?:\n|\Z)|:"
    r"| with| after)|timeout(?: after|:(?! \d)|\Z)"
    r"|failed to [^\n]{1,200}: .{0,80}(?:timed? ?out|connect|error|\b5\d\d\b)"
    r"|(?:HTTP(?:/[\d.]+)?(?: error| status)?:? )(?:5\d\d|429|40[0138])\b|[45]\d\d (?:client|server) error"
    rf"|\d{{3}}\W{{1,3}}(?:{_HTTP_REASON})(?! (?:is|means|errors?)\b)|(?:{_HTTP_REASON})(?:[:.\n]|\W*\Z))"
)

_STACK_TRACE = re.compile(r"\n(?:Traceback \(most recent call last\)|[\w.]{0,80}(?:Error|Exception): [^\n]*\n\s+at \S)")

_SYSTEM = (
    r"(?:service|server|system|backend|api|database|db|index|upstream|gateway|provider|endpoint|host|cluster|network"
    r"|site|tool|engine|model)s?"
)
_OUTAGE = _Phrases(
    # Something is down.
    rf"\b(?:{_SYSTEM} (?:(?:is|are|was|seems|appears|to be|currently|temporarily|too) ){{0,4}}"
    r"(?:down|unavailable|unreachable|offline|overloaded|busy|(?:not|n't) (?:available|responding|reachable|ready))"
    rf"|{_SYSTEM} (?:did not|didn't|isn't|failed to) respond|{_SYSTEM} (?:error|failure)\b(?! rate)"
    rf"|{_SYSTEM} (?:returned|responded with) (?:an? )?(?:error|invalid|(?:status |code |http )*[45]\d\d)"
    r"|temporar(?:ily (?:unavailable|unable|down)|y (?:failure|error|problem))"
    r"|(?:down for|under(?:going)?) (?:\w+ )?maintenance"
    r"|something (?:went|has gone) wrong|(?:try again|retry) (?:later|shortly|in (?:a |\d)|after \d)"
    r"|technical (?:difficult|problem|issue|error)"
    r"|(?:experiencing|having) (?:\w+ )?(?:problems|issues|trouble|an outage)"
    r"|(?:encountered|ran into|there was) an? (?:\w+ )?(?:error|problem)|(?:internal|unexpected|unknown) error"
    # It can't be reached.
    r"|timed out|timeout (?:of \S+ )?(?:exceeded|expired|error|while|waiting)|deadline exceeded|took too long"
    r"|connection (?:\S+ ){0,4}?(?:refused|reset|closed|lost|aborted|failed|error|timeout)|(?:lost|too many) connection"
    r"|enotfound|connect error|socket hang up|broken pipe|no healthy upstream|no route to host"
    r"|no response from|fetch failed|circuit (?:breaker )?(?:is )?open"
    r"|(?:name or service|host(?:name)?) not (?:known|found)"
    r"|(?:unknown|no such) host|(?:dns|name) (?:lookup|resolution) fail"
    r"|certificate (?:verify failed|has expired)|handshake fail|out of memory|no space left|segmentation fault|deadlock"
    r"|database is locked|command not found|no such file or directory"
    r"|(?:failed|unable|not able|could ?n[o']t|can ?n?[o']t)(?: to"
    r"| be)? (?:connect|reach|contact|resolve host|establish)"
    r"|(?:failed|unable|could ?n[o']t)(?: to)? (?:retrieve|fetch"
    r"|load|get|parse|open|read|initiali[sz]e|execute|query|access)"
    # A quota has run out.
    r"|rate[ -]?limit(?:ed| (?:\w+ ){0,2}(?:exceeded|reached|hit))|too many requests|throttled|rate exceeded"
    r"|(?:exceeded|reached|hit|exhausted|used up|used all(?: of)?|over) (?:your|the|its) (?:\w+ ){0,3}"
    r"(?:quota|credits|(?:rate|usage|request|api|call) limit)|(?:quota|credits?|(?:usage|requests?|api|calls?) limit)"
    r" (?:\w+ ){0,3}(?:exceeded|exhausted|reached|depleted|used up|too low)|upgrade your plan"
    r"|(?:daily|monthly|hourly|billing|plan) (?:\w+ )?limit (?:\w+ ){0,2}(?:exceeded|reached)(?! for|: )"
    r"|your (?:free )?trial (?:has )?(?:ended|expired)"
    r"|(?:out of|insufficient) (?:api )?(?:quota|credits)"
    # The tool's own credentials were turned down.
    r"|(?:access|permission) (?:is |was )?denied|authentication (?:failed|required)|not authenticated"
    r"|(?:invalid|missing|expired|incorrect|bad) (?:api[ _-]?key|(?:access |auth |bearer )?token|credentials)"
    r"|(?:api[ _-]?key|token|session"
    r"|credentials) (?:(?:is|are|was|were|has|have|been) ){0,2}(?:invalid|expired|revoked|rejected)"
    # The same in Spanish, Portuguese, French and German.
    r"|(?:servi[cç]i?[oe]|servidor|serveur|sistema|système) (?:\w+ ){0,3}(?:no (?:está )?|non |in)dispon[ií][bv]"
    r"|(?:dienst|server|system|service) (?:\w+ ){0,3}nicht (?:verfügbar|erreichbar)|zeitüberschreitung"
    r"|fehler (?:ist )?aufgetreten|erreur (?:est survenue|s'est produite)|(?:ocurrió|producido|ocorreu) u[nm] erro"
    r"|(?:inténtelo|inténtalo|intente|tente|réessayer|réessayez) (?:\w+ ){0,2}(?:más tarde|mais tarde|plus tard)"
    r"|später erneut)"
    # In Chinese and Japanese.
    r"|(?:服务器?|系统).{0,4}(?:不可用|繁忙|异常|错误|维护中)|(?:请求|连接)(?:超时|失败|过于频繁)|请稍后(?:再|重)试"
    r"|エラーが発生|タイムアウトしました|接続(?:できません|に失敗)|サービス.{0,8}利用できません|メンテナンス中"
)
_BAD_ARGUMENT = _Phrases(
    r"\b(?:(?:not|isn't) (?:an? )?(?:valid|recogni[sz]ed)"
    r"|(?:is|are|was) (?:invalid|malformed)|is (?:a )?required(?: \w+)?\W*\Z"
    r"|(?:was |were )?not (?:provided|specified)\W*\Z|must be (?:an? |one of |in (?:the )?format)"
    r"|(?:provide|enter|specify|use) a valid|must be (?:\S+, )+\S+ or "
    r"|must be (?:before|after|between|(?:greater|less) than) |(?:wrong|incorrect|bad) format|does ?n[o']t accept th"
    r"|(?:unknown|unexpected|unsupported|required) (?:keyword )?(?:tool|argument|parameter|field|column))"
    r"|\A(?:invalid|malformed|missing|unsupported|unrecogni[sz]ed) \w"
)
_DECLINED = _Phrases(
    r"\b(?:(?:can ?n?[o']t|could ?n[o']t|unable to|failed to) \w"
    r"|not (?:eligible|allowed|permitted|enough|authori[sz]ed)"
    r"|(?:failed|declined|denied|rejected|refused|unsuccessful)(?:\W*\Z|:| because| due| by)"
    r"|insufficient|(?:does not|doesn't) match)"
)
_ABOUT_SOMETHING = _pattern(
    r"[:\"“|]|\b(?:if|when|unless|whether|how|why|what|no|not|never|without|says?|said|reports?|reported|means|fix\w*"
    r"|resolved|because|may|might|should|will|that|success\w*|created|sent|saved|added|updated|logged|my)\b"
)
"""Before a phrase, these show that it is quoted, denied or supposed, and does not tell how this call went."""
_EXPLAINS = _pattern(r"\b(?:means|occurs|indicates|happens when|how to|what is|is (?:caused|returned|raised|thrown))\b")
_APOLOGY = _pattern(
    r"\A\W*(?:(?:(?:i'm |i am |we're |we are )?sorry|unfortunately|oops|apologies|warning|notice|note)\W+(?:but )?)?"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。]")
_LONGEST_LEAD = 70
_LONGEST_PHRASE = 50

_PAGE = _pattern(r"\s*<(?:!doctype|html|head|body|h1|title|center|\?xml|(?:\w+:)?envelope|errorresponse)")
_HEADING = _pattern(r"<(?:title|h1|h2)[^<>]{0,200}>\s*([^<]{1,100})<|<body[^<>]{0,200}>\s*(?:<\w+>)?([^<]{1,200})<")
_ERROR_HEADING = _pattern(
    rf"(?:\A|\W |\b[45]\d\d )(?:{_HTTP_REASON}|(?:\w+ )?error(?: \d+)?"
    r"|[45]\d\d|(?:404\W+)?(?:page )?not found|(?:\w+ )?maintenance"
    r"|just a moment|attention required|we'll be (?:right )?back(?: soon)?)(?:\W*\Z| [|(-]|[:!])"
)
_XML_FAULT = _pattern(r"\?>\s*<error(?:response)?[ >]|\A\s*<errorresponse|:body>\s*<\w+:fault>")

_NOTHING = _Phrases(
    r"\b(?:(?:no|zero|0) (?:[\w'-]+ ){0,4}?(?:found|match(?:ed|es|ing)?"
    r"|results?|hits|rows?|records?|returned|exists?)\b"
    r"|nothing (?:\w+ ){0,2}?(?:found|match|to show)|(?:found|returned|matched) (?:nothing|no|zero|0)\b"
    r"|(?:did|could|can|does|do) ?n?[o']t (?:find|match any|return any|locate)|(?:unable|failed) to (?:find|locate)"
    r"|empty (?:result|set)|(?:results?(?: set)?|list) (?:is|was) empty|came (?:back|up) empty|no data\b"
    r"|\Ano (?:[\w-]+ ){1,3}(?:available|for|with|in|on)\b|: no \w+ (?:with|named)\b"
    r"|\Athere (?:is|are|were) no |\Ano \w+s\W*\Z"
    r"|keine? (?:\w+ ){0,3}(?:gefunden|ergebnisse|treffer)|aucune? (?:\w+ ){0,3}(?:trouvé|résultat|ne correspond)"
    r"|(?:sin|sem|no hay) resultados|no se (?:han? )?encontr|nenhuma? (?:\w+ ){0,3}(?:encontrad|resultado))"
    r"|\bno_(?:results?|match|data)|zero_results"
    r"|没有找到|未找到|无结果|没有结果|暂无|見つかりません|該当.{0,8}(?:なし|ありません)",
    cased=r"No(?:Results?|Match|Rows|Data)|EmptyResult",
)
_NOT_FOUND = _Phrases(
    r"not[ _]?found|no[ _]such|does ?n[o']t ?exist|could ?n[o']t be found"
    r"|nicht gefunden|existiert nicht|introuvable|non trouvée?|n'existe pas|n(?:o|ão) (?:se )?(?:encontr|existe)"
    r"|non trovat|niet gevonden|не найден|不存在|找不到|存在しません|찾을 수 없"
)
_PART = (
    r"(?:host(?:name)?|server|upstream|backend|endpoint|index|column|relation|database|bucket|module|command"
    r"|(?<=such )table|(?:table|collection)(?= ['\"`]| \w+[_.]\w)|executable|tool|function|(?<!payment.)method|handler"
    r"|credential|api[ _-]?key|token|(?<!gift )certificate|config(?:uration)?|replica|broker|deployment|dns)"
)
"""Not a package, a driver, a connection or a bare table: a user may well be looking for one of those."""
_PART_MISSING = _Phrases(
    rf"\b{_PART}(?: name)?(?: \S*[\d_.'\"`]\S*)? (?:was |is )?(?:not[ _]found|does ?n[o']t exist|could not be found)"
    rf"|\b(?:no|find|locate) (?:(?:such|healthy|available|valid|suitable|the) )?{_PART}s?\b(?! available| for \d)"
    rf"|{_PART}_?not_?found"
)
"""What is not found is a part of the system, and not what was searched for."""
_TECHNICAL = _Phrases(
    r"time[ds]?[ _-]?out|deadline|traceback|exception|connect(?!ing (?!to))|internal|upstream"
    r"|gateway|server|database|rate[ _-]?limit|quota|unauthori[sz]ed|api[ _-]?key|validation|syntax"
    r"|(?:service|temporarily)[ _](?:is )?(?:unavailable|not available)|(?:http|status|code)\W{1,4}(?:5\d\d|429)\b",
    cased=r"[a-z]Error\b",
)
_BUSINESS = _Phrases(
    r"\bno \w+(?: \w+)? (?:available|left)|not[ _](?:available|eligible|allowed|enough|permitted|refundable)|ineligible"
    r"|insufficient|declined|out[ _]of[ _]stock|sold[ _]out|fully[ _]booked|already|can(?:not|'t) be \w+ed\b|\bpolicy"
    r"|(?:window|period|coupon|card|offer|warranty)[ _](?:has )?(?:expired|closed|passed)"
    r"|\b(?:amount|refund|quantity) exceeds"
)
_VETO = _pattern(
    r"user (?:rejected|denied|declined) |(?:this |the )?tool (?:call|execution) (?:is |was )?(?:rejected|denied)"
)
_TIMEOUT = _Phrases(r"time[ds]?[ _-]?out|deadline[ _]?exceeded")
_WRAPPING = _pattern(
    rf"\A(?:\W*(?:{_EXCEPTION}|exception|(?:tool[ _])?error(?: \w+ing [^:\n]{{1,60}})?)[:(] ?['\"]?){{1,3}}"
)
_NO_SIGN = _pattern(r"\Atool[ _]error:|(?<!\w)(['\"`]).{1,120}?\1(?!\w)|\b(?:for|matching|about|in the) [^.:;,(]{1,80}")
"""A framework's label for any error, and the query: a search for "timed out" that finds nothing repeats those words."""


def opens_as_error(text: str) -> bool:
    start = text[:LONGEST_NOTICE]
    return bool(_ERROR_OPENING.match(start) or ("<" in start and _XML_FAULT.search(start)))


def stack_trace(text: str) -> str | None:
    """An error and its stack, printed after a few lines of other output."""
    found = _STACK_TRACE.search(text, 0, LONGEST_NOTICE)
    return text[found.start() :] if found else None


def error_page(text: str) -> str | None:
    """The heading of an HTML page that a proxy or a broken server gives in place of an answer."""
    if not _PAGE.match(text, 0, 100):
        return None
    for found in islice(_HEADING.finditer(text, 0, 8_000), 2):  # Its title and first heading.
        heading = (found[1] or found[2]).strip()
        if Notice(heading).tells_of_failure() or (_ERROR_HEADING.search(heading) and not _EXPLAINS.search(heading)):
            return heading
    return None


class Notice:
    """Plain prose, whose first words may tell how a call went. A long text or a list tells nothing."""

    def __init__(self, text: str) -> None:
        self._text = text
        is_prose = len(text) <= LONGEST_NOTICE and text.count("\n") <= 3 and not text.startswith(("- ", "* ", "1. "))
        self._sentences = _SENTENCE_END.split(_APOLOGY.sub("", text.replace("’", "'")), 2) if is_prose else []

    def tells_of_failure(self) -> bool:
        """Of an outage, or that an argument was turned down."""
        return self._tells(_OUTAGE, sentences=2) or self._tells(_BAD_ARGUMENT) or self._tells(_PART_MISSING)

    def tells_of_refusal(self) -> bool:
        return self._tells(_DECLINED)

    def tells_of_nothing(self) -> bool:
        """That nothing, or not the thing, was found."""
        return (self._tells(_NOTHING) or self._tells(_NOT_FOUND)) and not is_outage(self._text)

    def _tells(self, phrase: _Phrases, sentences: int = 1) -> bool:
        lead = ""
        for sentence in self._sentences[:sentences]:
            if found := phrase.search(sentence[: max(0, _LONGEST_LEAD + _LONGEST_PHRASE - len(lead))]):
                lead += sentence[: found.start()]
                return len(lead) <= _LONGEST_LEAD and not (
                    _ABOUT_SOMETHING.search(lead) or _EXPLAINS.search(self._text)
                )
            lead = sentence + " "
        return False


def is_empty_search(error: str) -> bool:
    """For the text of an error: it says no more than that nothing matched."""
    return bool(_NOTHING.search(error)) and not is_outage(error)


def is_not_found(error: str) -> bool:
    return bool(_NOT_FOUND.search(error)) and not is_outage(error)


def is_business_no(error: str) -> bool:
    return bool(_BUSINESS.search(error)) and not is_technical(_WRAPPING.sub("", error))


def is_technical(error: str) -> bool:
    return bool(_TECHNICAL.search(error)) or is_outage(error)


def is_veto(error: str) -> bool:
    """A person who was asked to approve the call said no. Frameworks tell the model so as an error."""
    return bool(_VETO.match(error))


def is_timeout(error: str) -> bool:
    return bool(_TIMEOUT.search(error))


def is_outage(error: str) -> bool:
    return bool(_PART_MISSING.search(error) or _OUTAGE.search(_NO_SIGN.sub("", error).replace("_", " ")))
