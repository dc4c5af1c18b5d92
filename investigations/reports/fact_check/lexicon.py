"""The lexicon: each word that the checker knows, by kind. An underscore joins a phrase's words.

A word after the bar is vague: it can show a sentence wrong, but says more than a sheet can prove. "Wired" has the
direction of "paid", and claims a channel too.
"""

from graphml.humanize import plural


def word_list(text: str) -> list[str]:
    return [each.replace("_", " ") for each in text.split()]


_WORDS = {
    # Verbs whose subject pays, or is paid.
    "pay": """pay pays paid paying send sends sent sending transferred transferring remit remitted remitting move moves
        moved moving paid_out sent_out disbursed credited | wired wiring deposited depositing spend spends spent
        spending funneled funnelled funneling routed routing dispersed distributed channeled channelled pushed gave
        contributed funded lost diverted withdrew withdrawn dispatched shifted returned repaid cashed_out siphoned
        drained delivered transmitted swept handed topped_up fed released dispensed put conveyed circulated""",
    "forward": "forward forwards forwarded forwarding passed_on relayed | passed passing",
    "make": """made make makes making conducted executed carried_out initiated initiate | performed issued submitted
        placed originate originating directed requested authorised authorized""",
    "buy": "| bought buy buying purchased purchasing ordered",
    "receive": """receive receives received receiving collected took_in got | collect collecting get obtained accepted
        gained earned benefited pocketed accumulated netted amassed""",
    "charge": "debited | charged charging billed invoiced sold",
    # Verbs whose subject is the money.
    "go": "went going goes go came coming come flowed originated changed_hands | arrived arriving landed posted",
    "reach": "reached reaching | reach entered hit",
    "leave": "left | leaving",
    "occur": "occurred occur took_place happened fell ran lasted spanned spans continued dated dates was_active",
    "total": """total totals totalled totaled totalling totaling aggregate aggregating aggregated combined altogether
        together collectively cumulative overall in_all amounting_to amounted_to amount_to amounts_to came_to all_told
        adding_up_to added_up_to add_up_to adds_up_to between_them sum_total""",
    "range": "ranged ranging range ranges varied varying",
    "concern": """concerns covers involves involve involved involving comprises comprised consists_of consisted_of
        encompasses encompassed reports reporting identified | affected""",
    "begin": "began started commenced | begins starts opened_with kicked_off",
    "end": "ended ceased | ends",
    # Verbs of identifiers.
    "use": """used use uses utilized utilised | accessed logged_in signed_in connected_from transacted_from
        operated_from""",
    "share": "shared share shares sharing",
    "link": "links appears_on appears_in | linked connected connects tied ties associated seen_on belongs",
    "act": "acted_as served_as functioned_as | named_as identified_as considered",
    "seem": "appears_to_have appear_to_have appears_to appear_to | believed_to suspected_to",
    "be": "is are was were be been being",
    "have": "has have had having did",
    "there": "there",
    "not": "not never didn't wasn't weren't hasn't hadn't haven't doesn't isn't aren't | nor cannot couldn't",
    # Outcomes. An attempt may have succeeded; a failure didn't.
    "done": """completed successful successfully succeeded went_through go_through | complete completing settled settle
        cleared clear approved succeed honoured honored""",
    "tried": "attempted attempting tried | trying try sought",
    "failed": """declined failed unsuccessful unsuccessfully attempted_but_not_completed | denied blocked rejected
        refused stopped prevented bounced turned_down aborted cancelled canceled fell_through without_success unable
        intercepted thwarted halted""",
    "pending": "pending still_pending | uncaptured awaiting_settlement",
    "unfinished": "| incomplete uncompleted unsettled",
    "either": """completed_and_attempted attempted_and_completed completed_or_attempted attempted_or_completed
        including_attempts attempts_included including_declined_attempts paid_or_attempted sent_or_attempted
        completed_or_not completed_and_declined | including_declined including_attempted successful_or_not""",
    # Ranks.
    "first": "first earliest | initial",
    "last": "last final latest most_recent",
    "largest": "largest biggest highest greatest | maximum highest-value",
    "smallest": "smallest lowest | minimum lowest-value",
    # Nouns. Those for parties are below.
    "payment": """transaction payment transfer | purchase order deposit wire charge withdrawal remittance attempt item
        credit debit""",
    "payments": """transactions payments transfers times | purchases orders deposits wires charges withdrawals
        remittances attempts credits debits receipts inflows outflows installments instalments disbursements items
        occasions""",
    "money": "funds money amount amounts value sum | proceeds volume loss losses",
    "activity": "activity | scheme sequence series cycle",
    "report": """this_report the_report the_case this_case this_suspicious_activity_report the_investigation
        the_institution the_bank we""",
    "inward": "incoming inbound",
    "outward": "outgoing outbound",
    # Small words.
    "from": "from out_of | drawn_on at_the_expense_of courtesy_of",
    "to": "to into -> | onto toward towards in_favor_of in_favour_of payable_to bound_for destined_for",
    "by": "by",
    "of": "of",
    "for": "for worth valued_at in_the_amount_of",
    "on": "on in during across over",
    "at": "at",
    "with": "using with | via through",
    "as": "as | like",
    "between": "among | between",
    "the": "the",
    "a": "a an",
    "these": "these those",
    "this": "this that",
    "same": "same common",
    "its": "its his her their",
    "it": "it",
    "he": "he she him",
    "they": "they them",
    "s": "'s '",
    "all": "all both | entire whole always",
    "each": "each every apiece | individually per",
    "only": "| only solely exclusively sole",
    "average": "average averaging averaged",
    "respectively": "respectively",
    "then": "then later subsequently afterwards afterward thereafter",
    "onward": "in_turn",
    "further": "further additional another",
    "idle": """also separate different distinct individual single suspicious reported observed in_addition additionally
        for_example for_instance recorded any actually""",
    # Between claims.
    "comma": ", : ) [ ] - /",
    "bracket": "(",
    "and": "and & as_well_as | or plus along_with together_with",
    "but": """; but while whereas | although though because yet so despite unlike versus""",
    "when": "| when after before followed_by following prior_to once until since",
    "compared": "compared_with compared_to",
    "which": "which who | whose whom where",
    "among": "of_which including | of_whom such_as among_them namely all_of_which each_of_which each_of_whom",
    # Words that make a claim be about some part of the transactions, which the checker can't pick out.
    "other": """| nearly_all almost_all virtually_all
        other others second third fourth fifth next subsequent more remaining rest
        remainder several various multiple many some most half majority bulk except exception excluding apart_from
        other_than all_but instead_of rather_than larger smaller than daily weekly typically usually mostly mainly
        median identical similar round again include includes included example examples illustrate consecutive
        morning afternoon evening night overnight weekend monday tuesday wednesday thursday friday saturday sunday
        flagged known confirmed new day week month""",
    # Money and events that no transaction shows.
    "outside": """| balance balances fee fees income salary refund refunds refunded reimbursed recovered chargeback
        chargebacks loan limit kept retained retaining keeping difference net commission cut profit margin shortfall
        threshold frozen froze unaccounted remained gap""",
    "past": """before_the_activity before_this_activity prior_to_the_activity prior_to_this_activity
        preceding_the_activity preceding_this_activity leading_up_to_the_activity ahead_of_the_activity
        | previously previous prior earlier history historical
        historically usual normal normally ordinarily before_this preceding""",
    "event": """| opened closed contacted called phoned interviewed told stated said filed filing registered created
        suspended arrested visited complained disputed emailed wrote reset changed notified restricted terminated
        claimed onboarded asked amends amendment corrects corrected block_list recruited""",
    "review": "review reviewed decided determined concluded found | determination verdict investigated escalated",
    "alert": "raised generated | alert alerted",
    "monitoring": "monitoring transaction_monitoring",
    "fraud": "fraud fraudulent",
    "files": "is_filing is_filed_by files",
    "born": "born date_of_birth dob",
    "lives": "lives_at resides_at residing_at living_at located_at",
    "modal": "| will would could should may might can if whether unless",
}
LEXICON = {
    word: (kind, bool(vague))
    for kind, text in _WORDS.items()
    for vague, words in enumerate(text.split("|"))
    for word in word_list(words)
}
KINDS = tuple(_WORDS)
VERBS_AFTER_TO = {"transfer": "pay", "wire": "pay", "deposit": "pay", "purchase": "buy", "charge": "charge"}

# Nouns of one family name the same sort of party.
_FAMILIES = {
    "holder": "account account_number user customer client buyer member person individual holder account_holder wallet",
    "business": "shop merchant store supplier seller vendor retailer business company",
    "card": "card card_number credit_card debit_card payment_card",
    "device": "device handset device_fingerprint",
    "phone": "phone phone_number telephone telephone_number mobile_number",
    "email": "email e-mail email_address e-mail_address",
    "ip": "ip ip_address",
    "address": "address street_address shipping_address billing_address delivery_address",
    "terminal": "terminal atm",
}
_ROLES = {
    "payer": "payer sender source originator remitter payor sending_account originating_account",
    "payee": "payee recipient beneficiary receiver destination receiving_account",
    "subject": "subject suspect",
    "victim": "victim",
    "mule": "mule money_mule",
    "organiser": "organiser organizer ringleader",
    "party": "party counterparty participant",
    "identifier": "identifier",
}
FAMILY = {noun: family for family, nouns in _FAMILIES.items() for noun in word_list(nouns)}
ROLE = {noun: role for role, nouns in _ROLES.items() for noun in word_list(nouns)}
MEMBER_ROLES = ("subject", "victim", "mule", "organiser")
NOUNS = {form: noun for noun in [*FAMILY, *ROLE] for form in (plural(noun), noun)} | {"people": "person"}
del NOUNS["individual"]  # "individual transfers"
