"""Words that people use when they ask, and that articles seldom do.

"Heat hurts wheat" has "hurts" as its rarest word, which would outweigh its subject. The words are listed as
they are spelt and not by stem, since "lets" names nothing and "let" may be a gene. Those that are part of a
term, as in "stay green", "seed set" and "organic matter", are not here.
"""

import re

_ASKING = """am anybody anyone anything aren't articles can't cannot curious didn't doesn't don't evidence
everyone everything explain find i'd i'm interested isn't knew know knowing knows learn list literature look
looked looking looks me my nobody papers please publications said say says show somebody someone something
stuff tell telling tells thing things think told tried tries true try trying us want wanted wants what's
won't wonder wondering you your"""
_VERBS = """allow allows battle battles beat beats boost boosts bring bringing brings brought came come
comes coming cope copes coping curb curbs cuts deal dealing deals decide decides drove ease eases endure
endures fend fends fight fighting fights gave get gets getting give gives giving goes going gone got guards
hamper hampers handle handles happen happening happens harm harms help helped helping helps hinder hinders
hit hits hold holds hurt hurting hurts keep keeping keeps kept kills lets letting locks made make makes
matters means mess messes need needs pick picks pile piles pull pulls push pushes put puts putting rely
relies rid ruin ruins runs saves seem seems send sends shut shuts slows soak soaks speeds spoil spoils stops
struggle struggles take takes taking took turns went wipe wipes works worsen worsens wreck wrecks"""
_MANNER = """actually along always apart around away awful bad badly behind best better big bigger biggest
easily enough even ever far good handy huge just kind kinds like little lot lots many maybe mostly much
nasty nice off often out perhaps plenty pretty probably quickly quite really sometimes sort sorts still tiny
too up usually very way ways well whatever worse worst yet"""
EVERYDAY = frozenset(f"{_ASKING} {_VERBS} {_MANNER}".split())
_WORD = re.compile(r"[\w'’‐-]+")  # "up-regulated" is one word


def without_everyday_words(text: str) -> str:
    """Each becomes a stop word, so that its neighbours don't turn into a phrase. BAD and BEST are genes."""

    def replace(match: re.Match[str]) -> str:
        word = match[0].replace("’", "'")
        is_everyday = word.strip("'").lower() in EVERYDAY and not word.isupper()
        return "the" if is_everyday or (word, match.start()) == ("I", 0) else match[0]

    return _WORD.sub(replace, text)
