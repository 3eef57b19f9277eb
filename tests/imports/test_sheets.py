import csv
import io

import openpyxl
import pandas as pd
import pytest

import arena
from testbed.harness import ok, refused
from testbed.reading import CASES, read, refusal

WITH_NOTES = "prompt,heron,plover,notes\nWhy?,So.,No.,check\nHow?,Thus.,Well.,\n"


def resaved(name, form):
    header, *rows = csv.reader((CASES / name).read_text().splitlines())
    above = [["Answers, week 3"], []] if form == "title" else []
    header = [each.upper() for each in header] if form == "capitals" else header
    csv.writer(text := io.StringIO(), delimiter=form if len(form) == 1 else ",").writerows([*above, header, *rows])
    return text.getvalue()


def outputs(result):
    return [(each.variant.lower(), each.output) for each in result.outputs]


def votes(result):
    return [
        (each["variant_a"].lower(), each["variant_b"].lower(), each["winner"], each["voter"]) for each in result.votes
    ]


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


@pytest.mark.parametrize("form", [",", ";", "\t", "capitals", "title"])
def test_the_cases_read_alike_however_they_are_saved(saved, form):
    wide = read(saved(resaved("wide_sheet.csv", form)))
    assert outputs(wide) == [
        ("heron", "42"),
        ("plover", "forty-two"),
        ("tern", "It is 42."),
        ("heron", "Lima"),
        ("plover", "Cusco"),
    ]
    assert {each.conversation[0].content: each.category for each in wide.outputs} == {
        "What is 6 x 7?": "maths",
        "Capital of Peru?": "facts",
    }
    assert f"row {5 if form == 'title' else 3}: the cell of 'tern' is empty" in wide.warnings[0].lower()

    sides = read(saved(resaved("side_by_side.csv", form)))
    assert len(sides.outputs) == 6
    assert votes(sides) == [("heron", "plover", *each) for each in (("a", "r1"), ("tie", "r1"), ("b", "r2"))]

    stars = read(saved(resaved("star_ratings.csv", form)))
    assert len(set(outputs(stars))) == 3
    assert votes(stars) == [
        ("heron", "plover", "a", "r1"),
        ("heron", "tern", "tie", "r1"),
        ("plover", "tern", "b", "r1"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        WITH_NOTES,
        "prompt,heron,plover,Anna\nWhy?,So.,No.,4\nHow?,Thus.,Well.,5\n",
        "prompt,heron,plover,todo\nWhy?,So.,No.,redo\nHow?,Thus.,Well.,\nWho?,I.,You.,\n",
    ],
)
def test_a_column_that_may_be_no_variant_is_asked_about(saved, content):
    assert refusal(saved(content)).endswith("--variants heron --variants plover")
    for named in (["heron", "Plover"], ["heron,plover"]):
        assert {name for name, _ in outputs(read(saved(content), variants=named))} == {"heron", "plover"}
    assert "there is no column 'tern'" in refusal(saved(content), variants=["heron", "tern"])


def test_one_mapped_column_of_several_needs_its_variant(saved):
    path, columns = CASES / "wide_sheet.csv", {"prompt": "Question", "output": "heron"}
    assert "--variant NAME" in refusal(path, columns=columns)
    assert outputs(read(path, columns=columns, variant="heron")) == [("heron", "42"), ("heron", "Lima")]


def test_tabs_are_variants_if_they_share_a_prompt(tmp_path):
    for header in (["prompt", "output"], ["Question", "Answer"]):
        path = workbook(tmp_path, heron=[header, ["Why?", "So."]], plover=[header, ["Why?", "No."]], Notes=[["Hello"]])
        assert outputs(read(path)) == [("heron", "So."), ("plover", "No.")]
    path = workbook(
        tmp_path, maths=[["prompt", "output"], ["2+2?", "4"]], facts=[["prompt", "output"], ["Why?", "So."]]
    )
    assert outputs(read(path)) == [("book", "4"), ("book", "So.")]


@pytest.mark.parametrize("headers", [("output", "output"), ("answer", "answer"), ("heron", "plover")])
def test_ratings_meet_across_tabs(tmp_path, headers):
    first, second = (["prompt", header, "stars"] for header in headers)
    result = read(workbook(tmp_path, heron=[first, ["Why?", "So.", 2]], plover=[second, ["Why?", "No.", 4]]))
    assert (len(result.outputs), votes(result)) == (2, [("heron", "plover", "b", None)])


def test_answers_by_their_side_take_their_variants_from_columns_or_options(saved):
    named = read(saved("prompt,model_a,model_b,Answer B,Answer A,winner\nWhy?,heron,plover,No.,So.,Answer B\n"))
    unnamed = read(saved("Question,Answer 1,Answer 2,Preferred\nWhy?,So.,No.,2\n"), sides=("heron", "plover"))
    for result in (named, unnamed):
        assert (outputs(result), votes(result)) == (
            [("heron", "So."), ("plover", "No.")],
            [("heron", "plover", "b", None)],
        )


def test_winners_tell_the_variants_from_notes_and_a_row_may_be_unjudged(saved):
    result = read(saved("prompt,heron,plover,winner,notes\nWhy?,So.,,heron,x\nHow?,A.,B.,plover,\nWho?,I.,You.,,\n"))
    assert (len(result.outputs), len(result.votes)) == (6, 2)
    three = saved("prompt,heron,plover,tern,winner\nWhy?,So.,No.,Oh.,heron\n")
    assert "map winner to '-'" in refusal(three)
    assert len(read(three, columns={"winner": "-"}).outputs) == 3


def test_a_column_of_winners_under_a_persons_name_is_no_variant(saved):
    path = saved("prompt,heron,plover,Ann,Bob\nWhy?,So.,No.,heron,plover\nHow?,Thus.,Well.,tie,Answer B\n")
    assert "If 'Ann' says which won, map it to winner" in refusal(path)
    assert [winner for *_, winner, _ in votes(read(path, columns={"winner": "Ann"}, variants=["heron", "plover"]))] == [
        "a",
        "tie",
    ]


def test_ratings_beside_each_variants_column_give_each_raters_votes(saved):
    header = "prompt,heron,heron rating,plover,Rating (plover),rater\n"
    result = read(saved(header + "Why?,So.,5,No.,2,r1\nWhy?,So.,1,No.,3,r2\n"))
    assert set(outputs(result)) == {("heron", "So."), ("plover", "No.")}
    assert votes(result) == [("heron", "plover", "a", "r1"), ("heron", "plover", "b", "r2")]
    assert "If these are ratings" in refusal(saved("prompt,heron,plover\nWhy?,pass,fail\nHow?,fail,fail\n"))


@pytest.mark.parametrize("header", ["question,model,output,rating", "prompt,variant,answer,stars"])
def test_ratings_keep_their_outputs_however_those_are_headed(saved, header):
    result = read(saved(f"{header}\nWhy?,heron,So.,4\nWhy?,plover,No.,2\n"))
    assert (outputs(result), len(result.votes)) == ([("heron", "So."), ("plover", "No.")], 1)


@pytest.mark.parametrize(("answer", "total"), [("same", 2), ("new", 4)])
def test_a_corrected_text_does_not_double_its_vote(team, saved, answer, total):
    sheet = "prompt,heron,plover,winner,rater\nPeru?,{},Cusco,heron,r1\nWhy?,So.,No.,plover,r1\n"
    ok(team.upload(saved(sheet.format("Lmia"))))
    path = saved(sheet.format("Lima"))
    assert "but for an output's text" in refused(team.upload(path), 400)
    ok(team.upload(path, repeats=answer))
    assert ok(team.upload(path))["id"] is None
    assert ok(team.owner.api.get(f"{team.path}/standings"))["votes"] == total


@pytest.mark.parametrize("given", [str, pd.read_csv, lambda path: csv.DictReader(path.read_text().splitlines())])
@pytest.mark.parametrize("name", ["side_by_side.csv", "star_ratings.csv"])
def test_one_sheet_is_both_the_votes_and_the_outputs(given, name):
    standings = arena.rank(sheet := given(CASES / name), sheet)
    assert (standings.votes, standings.style_control) == (3, True)
    assert standings.derived_votes == (3 if name == "star_ratings.csv" else 0)


def test_the_library_takes_the_variants_columns(saved):
    sheet = pd.read_csv(saved("Ask,heron,plover,tern,winner\nWhy?,So.,No.,Oh.,heron\n"))
    standings = arena.rank(sheet, sheet, columns={"prompt": "Ask"}, variants=["heron", "plover"])
    assert [row.variant for row in standings.standings] == ["heron", "plover"]


def test_the_page_and_the_api_ask_for_the_variants(team, saved):
    path = saved(WITH_NOTES)
    assert "`variants`" in refused(team.upload(path), 400)

    def on_page(**fields):
        files = {"files": (path.name, path.read_bytes())}
        return team.owner.web.post(
            f"{team.path}/imports", files=files, data=fields, headers={"HX-Request": "true"}
        ).text

    question = on_page()
    assert 'value="plover" checked>' in question
    assert 'name="variants" value="notes">' in question
    assert "Would add 4 outputs" in on_page(variants=["heron", "plover"])
    assert ok(team.upload(path, variants=["heron", "plover"]))["variants"] == ["heron", "plover"]
