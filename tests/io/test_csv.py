import gzip
import re

import pytest

from seqmine_spark.errors import InputError, OptionError, SeqmineWarning
from seqmine_spark.io.csv_header import column_names, find_header

WANTED = ["id", "time", "item"]
CLEAN = 'id,time,item,note\nNA,1,"a,b",x\n007,2,"say ""hi""",\n,3,é,y\n'
ROWS = [("NA", "1", "a,b"), ("007", "2", 'say "hi"'), (None, "3", "é")]


@pytest.fixture
def read(engine, tmp_path):
    def read(content, name="log.csv", wanted=WANTED, input=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return engine.read(input or tmp_path / name, wanted, **options)

    return read


SAVED_AS = {
    "clean": CLEAN,
    "excel": "\ufeff" + CLEAN.replace(",", ";").replace("a;b", "a,b").replace("\n", "\r\n"),
    "tabs and capitals": CLEAN.replace(",", "\t").replace("a\tb", "a,b").replace("id\ttime", "ID\tTime "),
    "empty rows": "\n" + CLEAN.replace("x\n", "x\n\n,,,\n  \n"),
    "spaces": CLEAN.replace(",", ", ").replace("a, b", "a,b"),
    "line break in a field": "\ufeff" + CLEAN.replace("x\n", '"x\ny"\n').replace("id,", '"id",'),
    "two files joined": CLEAN.replace("007", "id,time,item,note\n007"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_gives_the_rows_of_the_clean_file(read, content):
    assert read(content) == ROWS


def test_a_title_is_skipped_aloud(read):
    with pytest.warns(SeqmineWarning, match="2 line"):
        assert read("Export, by id\nMarch,,,\n\n" + CLEAN) == ROWS


def test_compressed(read):
    assert read(gzip.compress(CLEAN.encode()), "log.csv.gz") == ROWS


@pytest.mark.parametrize("row", ["9,4,a,b,c", "9,4"])
def test_a_row_that_does_not_fit_is_shown_even_if_the_filter_would_drop_it(read, engine, row):
    with pytest.raises(InputError, match=f"log.csv has a row without the header's 4 fields: {row}\\."):
        read(CLEAN + row + "\n", where=engine.spark and "item = 'é'")


STRAY_QUOTES = {
    "closed by a later row": '7,1,a,"red shoes\n7,2,b,x\n8,1,a,screen 24"\n8,2,b,y\n',
    "in a middle column": '7,1,"a,x\n7,2,b",x\n',
    "never closed": '7,1,a,"red shoes\n7,2,b,x\n',
    "around a word": '7,1,a,"best" shoes\n7,2,b,x\n',
}


@pytest.mark.parametrize("rows", STRAY_QUOTES.values(), ids=STRAY_QUOTES)
def test_a_stray_quote_is_shown_and_its_remedy_reads_every_row(read, rows):
    content = ("id,time,item,note\n" + rows).replace(",", "\t")
    with pytest.raises(InputError, match=r"7\t1\t.*quote="):
        read(content)
    assert len(read(content, read_option="quote=")) == rows.count("\n")


@pytest.mark.parametrize("rows", STRAY_QUOTES.values(), ids=STRAY_QUOTES)
@pytest.mark.parametrize("note", ["x", '"two\nlines"'], ids=["by line", "multiline"])
def test_a_late_stray_quote_loses_no_row(read, rows, note):
    try:
        found = read(f"id,time,item,note\n1,1,a,{note}\n" + "1,1,a,x\n" * 120 + rows)
    except InputError as error:
        assert re.search("(7,1,|'best').*quote=", str(error))
    else:
        assert len(found) == 121 + rows.count("\n")


def test_text_that_looks_like_rows_is_read_once_the_quote_is_named(read):
    assert read('id,time,item,note\n1,1,a,"x\na,b,c,d"\n', read_option='quote="') == [("1", "1", "a")]


def test_files_with_columns_in_another_order_are_refused(read, tmp_path):
    (tmp_path / "other.csv").write_text("item,time,id,note\na,1,u,\n")
    with pytest.raises(InputError, match="another order"):
        read(CLEAN, input=str(tmp_path / "*.csv"))


@pytest.mark.parametrize(
    ("encoding", "settings"),
    [("cp1252", ["encoding=windows-1252"]), ("utf-16", ["encoding=UTF-16", "multiLine=true"])],
)
def test_another_encoding_is_refused_until_named(read, encoding, settings):
    with pytest.raises(InputError, match="not UTF-8"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), read_option=settings) == ROWS


def test_without_a_header(read):
    assert read("u|a\nv|b\n", wanted=["_c0", "_c1"], read_option="header=false") == [("u", "a"), ("v", "b")]


def test_a_mode_that_drops_rows_is_refused(read):
    with pytest.raises(OptionError, match="mode"):
        read(CLEAN, read_option="mode=DROPMALFORMED")


def test_empty_file(read):
    with pytest.raises(InputError, match="empty"):
        read("")


def test_repeated_names_gain_their_position():
    header = find_header(["Case ID,Variant,,variant,.order"], ["case id"], None)
    assert column_names(header, ["case id"]) == ["Case ID", "Variant1", "_c2", "variant3", ".order"]
    with pytest.raises(InputError, match="Ask for Variant1 or variant3"):
        column_names(header, ["Variant"])
