"""Closed classes of English words. Apostrophes are dropped before look-up."""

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

# They stand for something said earlier.
POINTERS = frozenset("again both it no same still that them these this those".split())

# They open or close an exchange, so they do not point back at the last turn.
COURTESIES = frozenset("bye cheers goodbye goodnight hello hey hi thank thanks thx".split())

# Parts of the words that mark the line of a log worth searching for.
ERROR_MARKS = ("error", "fail", "fatal", "exception", "panic", "denied", "refused", "cannot", "unable", "not found")
