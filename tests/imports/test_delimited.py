from datetime import UTC, datetime

import pytest

from testbed.reading import CASES, read, refusal

HEADER = "variant_a,variant_b,winner,voter,time,comment\n"
BODY = "héron,plover,a,Zoë,2026-03-04 09:15,très bien\nplover,héron,tie,José,2026-03-25 17:40,déjà vu\n"
CLEAN = HEADER + BODY
EXPECTED = [
    ("héron", "plover", "a", "Zoë", datetime(2026, 3, 4, 9, 15, tzinfo=UTC), "très bien"),
    ("plover", "héron", "tie", "José", datetime(2026, 3, 25, 17, 40, tzinfo=UTC), "déjà vu"),
]
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "title": "Votes, March\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n"),
    "other headers": "Model A, RIGHT ,Winner,VOTER,Time,Comment\n" + BODY,
    "repeated header": HEADER + CLEAN,
    "decomposed accents": CLEAN.replace("héron", "he\u0301ron"),
}


def fields(path):
    return [tuple(vote[field] for field in HEADER.strip().split(",")) for vote in read(path).votes]


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, form):
    assert fields(saved(FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_form_of_unicode_is_recognised(saved, encoding):
    assert fields(saved(CLEAN, encoding=encoding)) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [("cp1252", "it’s “fine” – €5"), ("cp1251", "очень хороший ответ"), ("cp949", "아주 좋은 답변입니다")],
)
def test_a_code_page_is_never_guessed_and_is_read_once_it_is_named(saved, encoding, comment):
    path = saved(f"{HEADER}x,y,a,,,{comment}\n", encoding=encoding)
    assert refusal(path).startswith("f.csv, line 2: not UTF-8.")
    assert "--encoding" in refusal(path)
    result = read(path, encoding=encoding)
    assert (result.votes[0]["comment"], result.warnings) == (comment, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_named_code_page_leaves_the_unicode_files_of_an_import_alone(saved, encoding):
    result = read(saved(CLEAN, encoding="cp1252"), beside=[saved(CLEAN, "g.csv", encoding)], encoding="cp1252")
    assert [vote["comment"] for vote in result.votes] == ["très bien", "déjà vu"] * 2


def test_a_named_encoding_that_does_not_fit_is_refused(saved):
    assert refusal(saved(CLEAN, encoding="cp1252"), encoding="ascii").startswith("f.csv, line 2: not ascii.")


def test_an_unknown_encoding_is_refused(saved):
    assert "'klingon' is not an encoding" in refusal(saved(CLEAN), encoding="klingon")


def test_one_damaged_line_does_not_change_the_encoding_of_the_rest(saved):
    assert refusal(saved(CLEAN.encode() + b"caf\xe9,b,a\n")).startswith("f.csv, line 4: not UTF-8")


def test_quoted_text_is_kept_exactly(saved):
    [record] = read(saved('prompt,output\nWhy?,"  a, ""b"";\r\n\tc\xa0\n"\n')).outputs
    assert record.output == '  a, "b";\r\n\tc\xa0\n'


def test_dropping_the_spaces_that_begin_an_output_is_announced(saved):
    result = read(saved('prompt, output\nWhy?, yes\nHow?, "  so"\n'))
    assert [record.output for record in result.outputs] == ["yes", "  so"]
    assert "spaces that begin a cell are dropped" in result.warnings[0]


def test_rows_are_numbered_as_a_spreadsheet_shows_them(saved):
    text = 'Title\n\nleft,right,winner,comment\nx,y,a,"two\nlines"\n\nx,y,maybe,\n'
    assert refusal(saved(text)).startswith("f.csv, row 6: winner 'maybe'")


def test_every_bad_row_is_named_in_one_message():
    first, second = refusal(CASES / "unknown_winner.csv").splitlines()
    assert first.startswith("unknown_winner.csv, row 3: winner 'maybe' is not understood. Use a, b, tie, both_bad")
    assert second == "unknown_winner.csv, row 4: 'heron' is compared against itself."


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "f.csv: the file is empty"),
        ("name,age\nAna,3\n", "f.csv: these are neither outputs nor votes. Columns found: 'name' and 'age'"),
        ("left,right,winner,Winner\n", "f.csv: the columns 'winner' and 'Winner' all mean winner"),
        ("prompt,output\nWhy?,well, because\n", "f.csv, row 2: there are more cells than headers"),
        ('prompt,output\nWhy?,"never closed\nHow?,so\n', "f.csv, row 2: a quote is not closed"),
        ("prompt,output\nWhy?\n", "f.csv, row 2: output is missing"),
        (b"\x1f\x8b\x08\x00", "f.csv: this is compressed with gzip"),
        (b"\xd0\xcf\x11\xe0", "f.csv: this is an old or password-protected Excel file"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(saved, content, message):
    assert refusal(saved(content)).startswith(message)


def test_a_folder_or_a_missing_file_is_refused(tmp_path):
    assert "not a file" in refusal(tmp_path)
    assert "gone.csv: cannot be read" in refusal(tmp_path / "gone.csv")


def test_outputs_that_name_no_variant_take_the_given_one_or_the_files_name(saved):
    path = saved("prompt,output\nWhy?,So.\n", "heron-v7.csv")
    assert read(path).outputs[0].variant == "heron-v7"
    assert read(path, variant="stilt").outputs[0].variant == "stilt"


def test_a_gap_in_the_variant_column_is_not_filled_with_the_files_name(saved):
    assert refusal(saved("prompt,variant,output\nWhy?,,So.\n")) == "f.csv, row 2: variant is empty."


def test_a_point_before_three_digits_is_doubted_between_semicolons(saved):
    text = "prompt;output;latency_ms\nWhy?;So.;1.234\n"
    assert "row 2: latency_ms '1.234' could be 1234 or 1.2340" in refusal(saved(text))
    assert read(saved(text + "How?;So.;87,5\n")).outputs[0].latency_ms == 1234
    assert read(saved(text.replace(";", ","))).outputs[0].latency_ms == 1.234
