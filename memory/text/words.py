"""English words: their classes, and a light stemmer. Apostrophes are dropped before look-up."""

# Grammar words: neither indexed nor searched.
STOP_WORDS = frozenset(
    """
    a about above across after again against all almost along already also although always am among an and another
    any anybody anyone anything anyway are arent around as at be because been before being below between both but
    by can cannot cant could couldnt did didnt do does doesnt doing dont down during each either else enough even
    ever every everybody everyone everything few for from had hadnt has hasnt have havent having he her here heres
    hers him his how however hows i if im in instead into is isnt it its itself ive just least less let lets many
    may maybe me might mine more most much must my myself neither never no nobody none nor not nothing now of off
    often on once one ones only onto or other others our ours out over own per perhaps please quite rather really
    same shall she should shouldnt since so some somebody someone something still such than that thats the their
    theirs them then there theres these they theyre this those though through thus to too under unless until up
    upon us very via vs was wasnt we were werent weve what whatever whats when where wheres whether which while
    who whom whose why will with within without wont would wouldnt yet you youd youll your youre yours youve
    """.split()
)

# They steer a conversation without naming its subject.
STEERING_WORDS = frozenset(
    """
    absolutely actually agree agreed ah ahead alright apply approach awesome better broken carry continue cool
    correct definitely done exactly excellent fail fine finish first fix former get give go going good got great
    happen hm hmm huh idea indeed keep last latter lgtm like look luck make mean nah need next nice nope oh ok
    okay option perfect pls proceed retry right said say second see seem sense sorry sound suggest suggestion sure
    tell thing think third try use wait want way well work wrong yea yeah yep yes yup
    """.split()
)

# Any request to a programmer may have these, whatever it is about: general English, programming, and dates.
_COMMON_WORDS = STEERING_WORDS.union(
    """
    able actual allow answer appear area ask assume available avoid back bad based become begin begun behind believe
    best big bit bottom break bring broke brought came care careful case cause certain chance choose clear close
    come common complete consider contain couple course cover current currently day decide describe detail
    difference different direct directly discuss doubt early easier easy end ensure entire especially etc exact
    example exist expect explain extra fact fall far feel felt figure final finally find follow forget forgot found
    full fully further gave general given gone guess half hand hard hear help high hold hope hour important include
    inside interesting kind knew know known large late later lead learn leave left likely little long longer lot low
    made main matter meant mention mind minute miss moment move near necessary new normal note notice number obvious
    odd old order original part past people pick piece place plus point possible prefer present pretty previous
    probably problem produce proper properly provide put question quick quickly ready real reason recent related
    relevant remain remember rest result saw seen send sent several short show shown side similar simple simply
    small soon sort specific spot stay step stop stuff suppose take taken talk three thought time today together
    told tomorrow took top total true turn two understand understood useful usual usually week weird went whole wish
    wonder word worth year yesterday yourself

    add address adjust app application branch bug build built call change check class clean code command comment
    commit compile config copy create data debug default delete diff dir directory doc document edit error execute
    feature file folder format function handle implement implementation improve info information input install
    investigate issue item line lint list log logic merge message method modify name open output pass paste print
    program project pull push ran read refactor remove rename replace repo repository request return revert review
    run save script section set setup start state summarize summary support system task test text tool type typo
    undo update user value variable verify version write written wrote

    january february march april june july august september october november december monday tuesday wednesday
    thursday friday saturday sunday
    """.split()
)

# They open or close an exchange, so they do not point back at the last turn.
COURTESIES = frozenset("bye cheers goodbye goodnight hello hey hi thank thanks thx".split())

# Parts of the words that mark the line of a log worth searching for.
ERROR_MARKS = ("error", "fail", "fatal", "exception", "panic", "denied", "refused", "cannot", "unable", "not found")

# Enough of the commonest foreign words to tell that the languages' data is worth reading.
FOREIGN_WORDS = frozenset(
    """
    aber alle als auch auf aus bei beim bitte das dass dem der des durch ein eine einem einen einer es gibt haben ich
    immer ist kann kein keine mit muss nach nicht nie noch nur oder ohne sich sie sind soll und uns vom von vor warum
    wenn werden wie wir wird wo zu zum zur
    al antes cada como cual cuando de del donde el en esta este esto hacer la las lo los nunca para pero por porque
    puede puedes que se ser si siempre sobre su tiene un una
    au avant avec ce ces cette chaque dans doit du elle est et faut il jamais je le les mais ne nous ou pas peut peux
    pourquoi qui sont sur toujours tous tu une vous
    ao da deve em essa esse eu foi isso mas na nao nas nos onde pela pelo pode quando sao sem sempre tem um uma voce
    """.split()
)

# Each ending, with what it may have replaced.
_INFLECTIONS = (("s", ""), ("es", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ies", "y"), ("ied", "y"))

_VOWELS = frozenset("aeiouy")
# Longest first. A suffix is cut if four letters remain, or as many as are given for it.
_SUFFIXES = tuple(
    """
    ification ization isation ability ation ator ment ness ency ence able tion sion ure ur ent ate ize ise at iz is ly
    er al
    """.split()
)
_FEWEST_LETTERS = {"ification": 3, "ment": 5, "ency": 5, "ence": 5, "ent": 5, "al": 5}
_REPLACEMENTS = {"ification": "ifi", "tion": "t", "sion": "s"}


def is_form_of(word: str, listed: frozenset[str]) -> bool:
    """As listed, or inflected. Stemming a whole list would cost every prompt more."""
    if word in listed:
        return True
    if not word.endswith(("s", "ed", "ing")):
        return False
    bases = [word.removesuffix(ending) + replaced for ending, replaced in _INFLECTIONS if word.endswith(ending)]
    undoubled = [base[:-1] for base in bases if base[-1:] == base[-2:-1]]
    return not listed.isdisjoint(bases + undoubled)


def is_steering(word: str) -> bool:
    return word in COURTESIES or is_form_of(word, STEERING_WORDS)


def is_common(word: str) -> bool:
    return (word.isdigit() and len(word) < 3) or is_form_of(word, _COMMON_WORDS)


def may_be_foreign(text: str) -> bool:
    """A quick look at its start, so that English never loads the languages."""
    start = text[:800].lower()
    has_foreign_letter = not start.isascii() and any("\u00df" <= char <= "\u04ff" for char in start)
    return has_foreign_letter or not FOREIGN_WORDS.isdisjoint(start.split())


def stem(word: str) -> str:
    """The form that a lower-case word shares with its relatives. It need not be a word."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    word = _underived(_uninflected(word))
    if len(word) > 3 and word[-1] == "e" and not _is_short_syllable(word[:-1]):
        word = word[:-1]
    if len(word) > 2 and word[-1] == "y" and word[-2] not in _VOWELS:
        return word[:-1] + "i"
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "sf" else word


def _uninflected(word: str) -> str:
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word[-1] == "s" and word[-2] not in "su" and len(word) > 3:
        word = word[:-1]
    for suffix in ("ing", "ed"):
        base = word[: -len(suffix)]
        if word.endswith(suffix) and not word.endswith("eed") and not _VOWELS.isdisjoint(base) and len(base) > 1:
            return base + "e" if _is_short_syllable(base) else base
    return word


def _underived(word: str) -> str:
    if word.endswith(_SUFFIXES):
        for suffix in _SUFFIXES:
            if word.endswith(suffix) and len(word) - len(suffix) >= _FEWEST_LETTERS.get(suffix, 4):
                base = word[: -len(suffix)] + _REPLACEMENTS.get(suffix, "")
                return base + "e" if _is_short_syllable(base) else base
    return word


def _is_short_syllable(word: str) -> bool:
    """One vowel, then one consonant: here a final e makes another word, as in plan and plane."""
    return len(word) > 1 and word[-2] in _VOWELS and word[-1] not in "aeiouwxy" and _VOWELS.isdisjoint(word[:-2])
