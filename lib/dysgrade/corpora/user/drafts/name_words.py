"""The words that clinics use in the names of files and folders, by what they tell."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PERSONS = word_set(
    "patient patients pat pt participant participants speaker speakers spk subject subjects subj "
    "sub case cases client clients id"
)
CONTROLS = word_set(
    "control controls ctrl ctl ctr hc healthy normals typical "
    "kontrolle kontrollen controles "
    "controlli"
)
SITES = word_set("group cohort arm batch study site clinic hospital centre center ward room")
# Each of these may number its people from 1.
GROUPS = CONTROLS | SITES | word_set(
    "als mnd pd parkinson parkinsons ms cp hd stroke ataxia dysarthria dysarthric normal "
    "mild moderate severe profound male males female females men women adults children"
)  # fmt: skip
# These are recorded under a patient's ID, and are somebody else.
COMPANIONS = word_set("spouse partner wife husband carer caregiver sibling examiner therapist")
# A folder with one of these may hold other people than the sheet's patients.
OUTSIDERS = COMPANIONS | word_set(
    "spouses partners carers caregivers siblings relatives staff students volunteers normal non"
)
# A number after one of these counts recordings.
COUNTERS = word_set(
    "take trial rep repeat repetition attempt try run rec recording audio track file clip part "
    "block mic channel ch item word sentence sent utt utterance task test memo zoom img vid mvi "
    "aud ptt wa dsc copy"
)
FILLER = PERSONS | COUNTERS | word_set(
    "recordings data raw new old final edit edited trimmed cut clean cleaned wav wavs mp3 video "
    "voice speech whatsapp session sessions visit visits tasks words sentences phrases vowel "
    "vowels phonation sustained prolonged ddk amr diadochokinesis syllables headset mono stereo "
    "iphone ipad android smartphone lapel"
)  # fmt: skip
# These name what was asked for, and are not what was said.
EXERCISES = word_set(
    "passage passages paragraph grandfather rainbow caterpillar bamboo northwind nordwind reading "
    "read text story monologue monolog conversation dialogue interview spontaneous freespeech free "
    "picture description cookietheft theft counting count days months glide glissando cough "
    "silence noise calibration"
)
# Common in prompts and nobody's name, so a place that holds one is not the speaker.
EVERYDAY = word_set(
    "zero one two three four five six seven eight nine ten yes no the is it my you we this that "
    "hello goodbye good morning please thank thanks help stop up down left right water apple "
    "banana bread butter coffee tea milk table chair house door window book paper pen ball car "
    "cat dog bird fish tree sun baby mother father doctor buttercup alpha bravo spoon fork knife "
    "plate cup bottle juice soup cheese egg bed pillow shoe sock shirt hat coat key phone pencil "
    "telephone television computer umbrella elephant butterfly horse cow pig sheep boat "
    "bus train nose mouth thumb toilet kitchen garden hungry thirsty"
)

_SPELLINGS = {
    "i": "ee|i+h*",
    "u": "ooh?|u+",
    "a": "a+h*",
    "e": "e+h*",
    "o": "o+",
    "pa": "(pah?|puh)+",
    "ta": "(tah?|tuh)+",
    "ka": "(kah?|kuh)+",
    "pataka": "(p(ah?|uh?)t(ah?|uh?)k(ah?|uh?)|ptk)+|smr",
}
TASK_SPELLING = "|".join(f"(?P<{task}>{pattern})" for task, pattern in _SPELLINGS.items())
LONGEST_VOWEL = word_set("mpt max maximum maximal time")  # on /a/, unless another is named
USUAL_MANNER = LONGEST_VOWEL | word_set("long held hold comfortable habitual normal fast")
OTHER_MANNER = word_set("loud soft quiet high low pitch slow whisper whispered")

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY, _MM, _YEAR = r"(?:[12]\d|3[01]|0?[1-9])", "(?:1[0-2]|0?[1-9])", r"(?:19|20)\d\d"
_DD, _GAP = r"(?:[0-2]\d|3[01])", "[-_. ]?"
CLOCK = (
    r"(?:(?:[-_ T]|[ _]at[ _])(?:[012]?\d[-.:h][0-5]\d(?:[-.:m][0-5]\d)?|[012]\d(?:[0-5]\d){2}"
    r"|[012]\d_[0-5]\d_[0-5]\d)(?:\s?[ap]m|z)?)?"
)
_SPAN = "(?:day|week|wk|month|mo|year|yr)s?"
# Patterns for dates, the surest first.
DATES = (
    rf"{_YEAR}([-_. ]){_MM}\1{_DAY}{CLOCK}",
    rf"{_DAY}([-_. ]){_DAY}\1{_YEAR}{CLOCK}",
    rf"(?:{_YEAR}(?:0\d|1[0-2]){_DD}|{_DD}{_DD}{_YEAR})(?:\d{{6}}|\d{{4}})?{CLOCK}",
    rf"{_YEAR}([-_. ]?){_MONTH}\1{_DAY}",
    rf"{_DAY}(?:st|nd|rd|th)?([-_. ]?){_MONTH},?\1(?:{_YEAR}|\d\d){CLOCK}",
    rf"{_MONTH}{_GAP}(?:{_DAY}(?:st|nd|rd|th)?,?{_GAP})?{_YEAR}{CLOCK}",
    rf"{_DAY}(?:st|nd|rd|th)?[- ]?{_MONTH}|{_MONTH}[- ]?{_DAY}|^{_MONTH}$",
    rf"{_DAY}([-.]){_DAY}\1\d\d{CLOCK}",
    rf"(?:[12]\d(?:0\d|1[0-2]){_DD}|{_DD}(?:0\d|1[0-2])[12]\d){CLOCK}",
    r"20[1-3]\d(?:-(?:0\d|1[0-2]))?",
)
VISITS = (
    rf"(?:visit|vis|session|sess|ses|time{_GAP}point|time|tp|wave|round){_GAP}\d+",
    rf"(?:v|fu|follow{_GAP}up|{_SPAN})[- ]?\d{{1,2}}|t\d|\d+[- ]?{_SPAN}|\d+[mw]",
    rf"(?:first|second|third|last|\d(?:st|nd|rd|th)){_GAP}(?:visit|session)",
    rf"(?:pre|post|before|after){_GAP}(?:op|therapy|treatment|tx|test|surgery|dbs|lsvt)",
    rf"(?:on|off){_GAP}med(?:s|ication)?|(?:med(?:s|ication)?|dbs){_GAP}(?:on|off)",
    rf"baseline|bl|follow{_GAP}up|fu|pre|post|retest|screening|intake|initial|discharge",
    r"(?-i:ON|OFF)|(?<![^_])(?:before|after)(?![^_])",
)
TAKES = (
    rf"(?:{'|'.join(sorted(COUNTERS))})[- ]?\d+",
    r"(?:take|trial|rep|rec|recording|img|vid|mvi|dsc)_\d+",
    r"\(\d\)$|\d+(?:[.,]\d)?\s?(?:k|khz|hz|bit)",
)
