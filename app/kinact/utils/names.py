"""Comparison and ordering of names."""

import re
import unicodedata


def normalize_name(name: str) -> str:
    """Return the form in which two gesture, subject or file names are compared.

    Parameters
    ----------
    name
        A name as it was typed. Letter case, Unicode composition and repeated spaces are ignored.
    """
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def normalize_keyword(keyword: str) -> str:
    """Return `normalize_name(keyword)` without spaces and punctuation.

    Parameters
    ----------
    keyword
        A column header or an option value, such as `Start time` or `start_time`.
    """
    return re.sub(r"[\W_]+", "", normalize_name(keyword))


def get_natural_sort_key(name: str) -> str:
    """Return a key that sorts `take2` before `take10`.

    Parameters
    ----------
    name
        A name whose numbers have at most 20 digits.
    """
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold())
