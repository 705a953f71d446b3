from kinact.sources import open_source


def test_demo_performs_given_labels():
    with open_source("demo", labels=["push", "jump"]) as source:
        assert [span.label for span in source.spans] == ["push", "jump"]
