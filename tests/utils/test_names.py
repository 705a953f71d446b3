from kinact.utils.names import get_natural_sort_key, normalize_keyword, normalize_name


def test_normalize_name_ignores_case_composition_and_spacing_only():
    assert normalize_name(" E\u0301te\u0301  Wave ") == "\xe9t\xe9 wave"
    assert normalize_name("push-right") != normalize_name("push right")


def test_normalize_keyword_ignores_punctuation():
    assert {normalize_keyword(text) for text in ("Start time", "start_time", "START-TIME")} == {"starttime"}


def test_natural_sort_orders_numbers_by_value():
    assert sorted(["take10", "Take2", "take1"], key=get_natural_sort_key) == ["take1", "Take2", "take10"]
