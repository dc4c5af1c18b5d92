"""The lexicon: each word that the checker knows, with its tag and meaning. An underscore joins a phrase's words."""

from graphml.humanize import plural
from investigations.reports.fact_check.tokens import Tag


def word_list(text: str) -> list[str]:
    return [each.replace("_", " ") for each in text.split()]


# For each tag, the words of each meaning.
_WORDS = {
    Tag.VERB: {
        # The subject pays, and the money arrives.
        "pay": """pay pays paid paying send sends sent sending transferred transferring wired wiring remit remits
            remitted remitting forward forwards forwarded forwarding move moves moved moving deposited depositing spend
            spends spent spending funnel funnelled funneled funnelling funneling routed routing passed passing pass
            disbursed disbursing dispersed distributed distributing channelled channeled pushed pushing gave give giving
            contributed contributing credited crediting funded funding lost relayed diverted withdrew withdrawn
            withdrawing dispatched shifted returned repaid paid_out paid_on passed_on sent_on cashed_out siphoned
            drained delivered transmitted supplied provided swept handed parted_with laundered topped_up fed feeding
            released dispensed expended shipped put injected poured loaded advanced tendered""",
        "make": """made make makes making executed executing conducted conducting carried_out performed issued
            was_responsible_for were_responsible_for is_responsible_for""",
        "begin": """initiated initiate initiating submitted submit submitting placed placing originated originating
            directed requested""",
        "buy": "bought buy buys buying purchased purchasing ordered ordering",
        "receive": """receive receives received receiving collected collect collecting got get gets getting took_in
            take_in taking_in took obtained accepted gathered gained earned benefited benefitted pocketed absorbed
            accumulated drew netted amassed acquired""",
        "charge": "charged charging debited debiting billed billing invoiced sold",
        # The subject is the money.
        "go": """changed_hands went going goes flowed flowing came coming arrived landed ended_up travelled traveled
            posted""",
        "reach": "reached reaching entered hit",
        "leave": "left leaving",
        "use": """used use uses shared share shares sharing accessed operated logged_in transacted appears appeared
            appear linked links connected connects tied ties associated involved involves seen accounted_for""",
        # Events that no transaction shows.
        "event": """opened closed born contacted called phoned telephoned interviewed told stated said filed froze
            frozen registered created suspended arrested visited complained disputed emailed wrote recovered refunded
            reimbursed reset changed notified restricted terminated claimed denied onboarded""",
        "review": "reviewed decided determined concluded found investigated escalated",
    },
    Tag.AUXILIARY: {
        "be": "is are was were be been being",
        "have": "has have had having do does did would will could can may might should",
    },
    Tag.STATUS: {
        "attempted": """attempted attempting tried tries trying try sought declined failed blocked rejected refused
            unsuccessful unsuccessfully stopped incomplete uncompleted prevented bounced turned_down aborted cancelled
            canceled fell_through without_success attempted_but_not_completed unable intercepted thwarted foiled halted
            voided abandoned disallowed unsettled to_no_avail in_vain""",
        "completed": """completed complete completing successful successfully succeeded succeed settled settle cleared
            clear approved went_through go_through gone_through loss losses""",
        "pending": "pending uncaptured awaiting_settlement awaiting_capture",
        "either": """completed_and_attempted attempted_and_completed completed_or_attempted attempted_or_completed
            including_attempts attempts_included including_declined including_attempted paid_or_attempted paid_or_tried
            successful_or_not completed_or_not sent_or_attempted successful_and_unsuccessful completed_and_declined
            completed_or_declined counting_attempts""",
    },
    Tag.EXTREME: {
        "first": "first earliest initial began begins started starts commenced starting_with beginning_with",
        "last": "last final latest most_recent ended ends ceased ending_with culminating_in",
        "largest": "largest biggest highest greatest maximum top",
        "smallest": "smallest lowest minimum",
    },
    Tag.THING: {
        "one": "transaction payment transfer purchase order deposit wire charge withdrawal remittance attempt",
        "many": """transactions payments transfers purchases orders deposits wires charges withdrawals remittances
            attempts credits debits receipts inflows outflows wire_transfers installments instalments tranches
            disbursements payouts txns movements postings""",
        "money": "funds money activity proceeds amount amounts value volume spending_activity",
    },
    Tag.PREPOSITION: {
        "from": "from out_of courtesy_of at_the_expense_of drawn_on drawn_against",
        "to": """to into onto toward towards in_favor_of in_favour_of for_the_benefit_of payable_to -> benefiting
            benefitting bound_for destined_for intended_for meant_for headed_for earmarked_for""",
        "at": "at",
        "by": "by",
        "with": """with on in for of through via using involving against across among between as within over during
            under regarding concerning about linked_to tied_to connected_to related_to belonging_to belongs_to
            attributed_to attributable_to traced_to common_to registered_to according_to relates_to relating_to""",
    },
    Tag.DETERMINER: {
        "the": "the",
        "a": "a an",
        "this": "this these those same said_same such aforementioned",
        "other": """another other others further additional second third fourth fifth subsequent more remaining several
            various multiple many some numerous""",
    },
    Tag.PRONOUN: {
        "one": "it he she him its his her",
        "many": "they them their",
        "former": "the_former",
        "latter": "the_latter",
    },
    Tag.SEPARATOR: {
        "comma": ", - : |",
        "(": "( [",
        ")": ") ]",
        ";": ";",
        "and": "and or & plus as_well_as along_with together_with",
        "but": """but while whereas although though because yet when compared_with compared_to versus whilst despite so
            just_as""",
        "after": "after before followed_by following prior_to once until",
        "which": "which who that whose where",
        "part": "of_which of_whom including such_as among_them comprising consisting_of made_up_of namely",
    },
    Tag.CUE: {
        "total": """total totals totalled totaled totalling totaling aggregate aggregating aggregated combined
            altogether together collectively cumulative cumulatively overall in_all sum_total amounting_to amounted_to
            all_told adding_up_to added_up_to add_up_to adds_up_to between_them jointly""",
        "each": "each apiece every per individually",
        "average": "average averaging averaged mean",
        "all": "all",
        "respectively": "respectively respective in_that_order",
        "then": "then later subsequently afterwards afterward thereafter in_turn next",
        "not": "not never neither nor cannot didn't wasn't weren't hasn't hadn't haven't doesn't isn't aren't",
        "known": "already_known known_fraud known_fraudulent previously_confirmed already_confirmed",
        "review": "review reviews analyst analysts investigation investigator determination verdict decision",
        "outside": "balance balances fee fees income salary refund chargeback chargebacks birth loan credit_limit",
        # Claims of proportion and comparison, which the checker doesn't work out.
        "vague": """half halves quarter thirds majority most bulk double doubled triple tripled dozens hundreds
            thousands millions exclusively solely sole except excluding apart_from other_than instead_of rather_than
            larger smaller higher lower greater fewer daily weekly monthly median identical entire entirely
            simultaneously legitimate""",
        "only": "only",
        "'s": "'s '",
    },
}
LEXICON = {word: (tag, meaning) for tag in _WORDS for meaning, text in _WORDS[tag].items() for word in word_list(text)}
VERBS_AFTER_TO = {"transfer": "pay", "wire": "pay", "deposit": "pay", "purchase": "buy", "order": "buy"}
VERBS_AFTER_TO |= {"charge": "charge", "withdraw": "pay", "place": "begin", "route": "pay", "fund": "pay"}

# Nouns of one family name the same sort of party.
FAMILIES = {
    "holder": "account user customer client buyer member person individual holder account_holder accountholder wallet",
    "business": "shop merchant store supplier seller vendor retailer business company storefront",
    "card": "card card_number credit_card debit_card payment_card",
    "device": "device handset computer laptop device_fingerprint",
    "phone": "phone phone_number telephone telephone_number mobile mobile_number",
    "email": "email e-mail email_address e-mail_address",
    "ip": "ip ip_address",
    "address": "address street_address shipping_address billing_address delivery_address postal_address",
    "terminal": "terminal atm",
}
ROLES = {
    "payer": "payer sender originator remitter source purchaser cardholder payor",
    "payee": "payee recipient beneficiary receiver destination",
    "subject": "subject suspect perpetrator",
    "victim": "victim",
    "mule": "mule money_mule",
    "organiser": "organiser organizer ringleader",
    "party": "party counterparty participant",
    "entity": "entity",
    "identifier": "identifier",
}
FAMILY = {noun: family for family, nouns in FAMILIES.items() for noun in word_list(nouns)}
ROLE = {noun: role for role, nouns in ROLES.items() for noun in word_list(nouns)}
ROLE |= {"sending": "payer", "originating": "payer", "receiving": "payee"}
NOUNS = {form: noun for noun in [*FAMILY, *ROLE] if not noun.endswith("ing") for form in (noun, plural(noun))}
NOUNS["people"] = "person"

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "month": 2_629_800}

# Words that are no name, even with a capital letter.
ORDINARY = set(
    word_list("""i we our us you there here what why how whom whether if no none both also however therefore thus
    additionally finally moreover furthermore meanwhile again still just now since upon out up back off down too very
    nothing nobody someone anyone everything either any not yes well per than least less even already almost soon
    fincen sar sars bsa aml kyc cdd edd ofac ctr ach csv pdf xml id ids ein tin ssn dob pos iban swift otp pin vpn sms
    utc gmt est edt cst cdt mst mdt pst pdt cet cest bst u s usa united states federal ringtrace mr mrs ms dr
    suspicious report reports reporting bank banks secrecy act financial crime crimes enforcement network institution
    compliance department team unit office officer operations fraud fraudulent fraudster fraudsters anti laundering risk
    monitoring system investigations investigators law introduction summary conclusion background details narrative
    overview chronology timeline findings finding analysis body description evidence records record data case cases
    alert alerts ring rings pattern patterns note notes attachment attached file filing supporting documentation
    documents date dates time times period number numbers name names reason reasons suspicion method type status
    information section part form internal internet online cash goods services service staff branch police group
    scheme takeover theft identity farm structuring layering collusion holders owner owners history profile access
    behaviour behavior numbered named known identified based given taken location direction result outcome rest
    remainder sum worth dollar dollars euro euros pound pounds currency currencies day days week weeks month months
    year years hour hours minute minutes morning afternoon evening night today new unknown unrelated different separate
    distinct unique single common incoming outgoing inbound outbound onward large small rapid quick main primary
    principal itself themselves criminals actors unusual volume question place amended continuing""")
)
