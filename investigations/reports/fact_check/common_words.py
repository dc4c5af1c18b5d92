"""The list of common words. Any other word could be a name, so in free text it goes to a model as a placeholder.

Words that are also common names (bill, mark, rose, smith, young) are left out on purpose.
"""

from investigations.reports.fact_check.dates import MONTHS, WEEKDAYS
from investigations.reports.fact_check.lexicon import LEXICON, NOUNS, ORDINARY, word_list
from investigations.reports.fact_check.quantities import HEDGES, NUMBER_WORDS

_WORDS = frozenset(
    word_list("""able abnormal above abroad abuse accept access across act action active actual add admit advice advise
    affect age agent ago agree ahead alike allege allow alone along alternate always amount analyse analyze answer
    apparent appear apply approach area argue around arrange arrive ask assess assign assist assume attach attack
    authorise authorize automate available avoid aware away bad basis batch bear became become before begin behind
    belief believe belong below benefit beyond big block bogus boss both bot break bring broad broke brother brought
    browser build built bulk burner burst busy call cancel care carrier carry cashout catch caught cause certain chain
    chance change channel chargeback chat cheap check cheque child choose circular city claim clean clear click clone
    close cluster code coerce collect collude combine come comment compare complain complaint compromise conceal concern
    conclude confirm connect consider consistent contact contain context continue contradict control convert coordinate
    copy correct cost count counterfeit country couple cover create credential credit crypto cryptocurrency current cut
    cycle damage daughter deal debit debt decide decline deep delay delete deliver delivery demand deny depend describe
    despite detail detect differ difficult digit direct disclose discover discuss disguise dispute divide domain
    domestic dormant doubt drop due duplicate earlier early easy edit effect effort elderly electronic else employ
    employee employer empty end engage enough enter equal error establish evade event ever evident exact example exceed
    exchange exist expect expensive explain explanation exploit extra face fact fail fake false familiar family far fast
    father fear feature feel few figure fill find fingerprint fit fix flag flow follow force foreign forge forget former
    frequent fresh friend front full fund gap general genuine get gift go good government great ground grow guess half
    hand happen hard harm head hear heard held help hidden hide high hijack hold home hop hope house hub huge husband
    idea identify identity ignore illegal illicit immediate impersonate imply important impossible include inconsistent
    increase indeed indicate inform inside instant instead instruct instruction intend intent interest intermediary
    international interview invent invest investigate investment invoice involve issue item job join keep kept kind knew
    know knowledge label lack language late launder layer lead learn leave led legal let letter level lie life like
    likely limit line link list little live local locate lock log login long look lose lot low machine mail maintain
    major manage manager manner match matter maybe me mean measure meet mention message middle mind mine minor mismatch
    miss mistake misuse mix mobile model moment monitor mother much must my near necessary need neighbour normal notice
    object observe obtain obvious occur odd offer offshore often ok old open operate opposite ordinary origin original
    otherwise outside overseas own package page pair paper parcel parent particular partner password past pause payroll
    peak pending perhaps permission personal phish physical pick piece plan platform please point policy pool
    portion pose position possible possibly post potential prepaid present pressure prevent previous price prior private
    probable probably problem process product promise promotion prompt proof protect prove provide proxy public pull
    purpose put query raise ran random range rare rate rather reach read ready real recall receipt recent recognise
    recognize recommend recover recruit recur reduce refer reference refuse regard region register regular relate
    relation relationship relative release relevant remain remember remote remove rent repeat replace reply represent
    request require resell resident resolve respond response retail return reuse reveal reverse right rise role romance
    round rounded route routine rule run safe sale sample saw say scam scammer scan score screen script search secure
    security see seem sell sense sentence sensitive sequence series serious serve session set shape shell shift ship
    shipment short show shown shut side sign signal signature significant signup similar simple sister site situation
    size skim sleeper slow social sold son sort speak special specific speed split spoke spoken spot spread stage stand
    standard start state statement stay steal step stole stolen stop story straight strange stranger street stream
    strong structure student stuff submit sudden suffer suggest supply support suppose sure surprise suspend switch
    synthetic take talk target tax tell term test text thank thing think thought threat threshold throughout ticket tie
    tight tiny tip took tool touch town trace track trade traffic travel treat trend trick trigger true trust turn twice
    typical unable unauthorised unauthorized unclear understand unexpected unless unlike unlikely until unusual update
    upload urgent usual valid vary velocity verification verify version video view visit voice voucher vulnerable wait
    want warn watch way weak web website weekend whole wide wife window wish withdraw without woman man word work worker
    worry write written wrong yesterday your am pm can't don't won't couldn't wouldn't i'm it's mentioned fan gather
    scatter bipartite tier""")
)
_PHRASED = frozenset(word for phrase in [*LEXICON, *NOUNS] for word in phrase.split())
_DERIVED = tuple(word_list("tion tions sion ment ments ance ence ncy ity ities ology ysis ive ous ical ced ted"))
_ENDINGS = {"s": "", "es": "", "ies": "y", "ed": "", "ied": "y", "ing": "", "ly": "", "ily": "y", "ment": ""}


def looks_like_a_word(word: str) -> bool:
    """Good enough for a doubt, but not for letting it go to a model: Florence ends as "evidence" does."""
    return is_common_word(word) or word.lower().endswith(_DERIVED)


def is_ordinary(word: str) -> bool:
    """Whether a narrative may give it a capital letter without naming anyone."""
    return any(word in known for known in (LEXICON, ORDINARY, MONTHS, WEEKDAYS, NUMBER_WORDS, HEDGES))


def is_common_word(word: str) -> bool:
    word = word.lower()
    stems = [word, *(word.removesuffix(end) + back for end, back in _ENDINGS.items() if word.endswith(end))]
    if word.endswith(("ed", "ing")):
        stem = word.removesuffix("ed").removesuffix("ing")
        stems += [f"{stem}e", stem[:-1] if stem[-2:-1] == stem[-1:] else stem]
    known = (stem for stem in stems if stem is word or len(stem) > 2)
    return any(stem in _WORDS or stem in _PHRASED or is_ordinary(stem) for stem in known)
