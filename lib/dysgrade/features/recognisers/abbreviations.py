"""What English abbreviations and signs stand for. The commonest reading comes first."""


def _table(entries: str) -> dict[str, list[str]]:
    pairs = (entry.split("=") for entry in entries.replace("\n", ";").split(";") if entry.strip())
    return {
        short: [way.strip() for way in ways.split(",")]
        for written, ways in pairs
        for short in written.split()
    }


# In any letter case, with or without a full stop: none of them is a word.
SHORT_FORMS = _table("""
    mr = mister; mrs = missus, misses; ms = miz, miss, m s; mx = mix; messrs = messers
    dr = doctor, drive; drs = doctors; st = saint, street; mt = mount; ft = fort, feet, foot
    jr jnr = junior; sr snr = senior, sister; capt = captain; sgt = sergeant; lt = lieutenant
    cpl = corporal; revd = reverend; fr = father; mme = madame; mlle = mademoiselle
    rd = road; blvd = boulevard; hwy = highway; ln = lane; sq = square
    dept = department; govt = government; ltd = limited; appt = appointment
    approx = approximately, approx; etc = et cetera; vs = versus, v s
    tbsp = tablespoon, tablespoons; tsp = teaspoon, teaspoons
    e.g = for example, e g; i.e = that is, i e; ph.d phd = p h d
""")
# With a full stop. Each is a word too, and may end a sentence.
DOTTED_FORMS = _table("""
    prof = professor; rev = reverend; gen = general; col = colonel; gov = governor
    sen = senator; rep = representative; hon = honourable; pres = president; maj = major
    ave = avenue; apt = apartment; co = company; corp = corporation; inc = incorporated
    bros = brothers; tel = telephone; esq = esquire; mon = monday; tue tues = tuesday
    thu thur thurs = thursday; fri = friday; jan = january; feb = february
    apr = april; aug = august; sep sept = september; oct = october; nov = november; dec = december
""")
BEFORE_A_NUMBER = _table("""
    no = number, no; nos = numbers; p pg = page, p; pp = pages; vol = volume; fig = figure
    ch = chapter; rm = room; ext = extension
""")
SIGNS = {
    "&": ["and"], "%": ["percent", "per cent"], "+": ["plus", "and"], "@": ["at"],
    "=": ["equals", "is", "is equal to"], "÷": ["divided by"], "±": ["plus or minus"],
    "\N{MULTIPLICATION SIGN}": ["times", "by"], "°": ["degrees"], "§": ["section"],
    "$": ["dollars", "dollar"], "£": ["pounds", "pound"], "€": ["euros", "euro"],
}  # fmt: skip
# The unit and its hundredth, each for one and then for several.
CURRENCIES = {
    sign: (units.split(), hundredths.split())
    for signs, units, hundredths in (
        ("$ us$ usd", "dollar dollars", "cent cents"),
        ("£ gbp", "pound pounds", "penny pence p"),
        ("€ eur", "euro euros euro", "cent cents"),
        ("¥", "yen yen", "sen sen"),
        ("₹", "rupee rupees", "paisa paise"),
    )
    for sign in signs.split()
}
SCALES = _table("""
    k = thousand, k; m = million; b bn = billion; thousand = thousand; million = million
    billion = billion; trillion = trillion
""")
# After a number. The ending in brackets is for any number but one.
UNITS = _table("""
    km = kilometer(s), k; m = meter(s), million, mile(s), minute(s), m; cm = centimeter(s)
    mm = millimeter(s); mi = mile(s); yd yds = yard(s); ft = feet, foot
    kg kgs = kilogram(s), kilo(s), k g; g = gram(s), g; mg = milligram(s), m g
    mcg μg = microgram(s); lb lbs = pound(s); oz = ounce(s); l = liter(s), l
    ml = milliliter(s), mil(s), m l; tsp = teaspoon(s); tbsp = tablespoon(s)
    h hr hrs = hour(s); min mins = minute(s); s sec secs = second(s); ms = millisecond(s)
    yr yrs = year(s); wk wks = week(s); mph = mile(s) per hour, mile(s) an hour, m p h
    km/h kph kmh = kilometer(s) per hour, kilometer(s) an hour; m/s = meter(s) per second
    bpm = beat(s) per minute, b p m; mmhg = millimeter(s) of mercury; kcal = calorie(s)
    hz = hertz; khz = kilohertz; db = decibel(s), d b; w = watt(s), w; kw = kilowatt(s)
    v = volt(s), v; mb = megabyte(s); gb = gigabyte(s), gig(s); k = thousand, k; bn = billion
    p = pence, p; ¢ = cent(s); x = times, by, x; ° = degree(s)
    °c = degree(s) celsius, degree(s) centigrade, degree(s) c, degree(s), celsius
    °f = degree(s) fahrenheit, degree(s) f, degree(s), fahrenheit
""")
# After these a lone I, V or X may be a numeral.
NUMBERED = (
    "War", "Part", "Chapter", "Act", "Scene", "Book", "Volume", "Type", "Stage", "Grade", "Phase",
    "Class", "Charles", "Edward", "Elizabeth", "George", "Henry", "James", "Richard", "William",
)  # fmt: skip
