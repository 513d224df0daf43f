import pytest
from corpus_samples import write

from lsrl_ppl.corpus.read import read_corpus
from lsrl_ppl.errors import LsrlError

# Each name and text is one table as an R function writes it.
EXPORTS = {
    "write.csv.csv": '"","gloss","speaker_role","stem","target_child_age"\n'
    '"1","you say ""hi"" now","Mother",NA,18.5\n"7",NA,"Mother","",18.5\n',
    "write.csv2.csv": '"";"gloss";"speaker_role";"stem";"target_child_age"\n'
    '"1";"you say ""hi"" now";"Mother";NA;18,5\n"7";NA;"Mother";"";18,5\n',
    "write.table.txt": '"gloss" "speaker_role" "stem" "target_child_age"\n'
    '"1" "you say \\"hi\\" now" "Mother" NA 18.5\n"7" NA "Mother" "" 18.5\n',
    "unquoted.tsv": 'gloss\tspeaker.role\tstem\ttarget_child_age.x\n1\tyou say "hi" now\tMother\tNA\t18.5\n',
    "write_delim.txt": 'gloss speaker_role stem target_child_age\n"you say hi now" Mother  18.5\n',
    "titled.csv": "Rows whose speaker_role is Mother\n\nGloss,Speaker Role,target_child_age,\n"
    "you say hi now,Mother,18.5,\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_table_as_r_writes_it(tmp_path, name):
    (transcript,) = read_corpus(write(tmp_path, name, EXPORTS[name])).transcripts
    assert list(map(" ".join, transcript.text)) == ["you say hi now ."]
    assert (transcript.age, transcript.bad_lines) == (18.5, ())


def ages_of(folder, cells, column="target_child_age"):
    rows = (f'{n},we see {n} hens,Mother,"{age}"\n' for n, age in enumerate(cells.split()))
    path = write(folder, "a.csv", f"transcript_id,gloss,speaker_role,{column}\n" + "".join(rows))
    return [transcript.age for transcript in read_corpus(path).transcripts]


@pytest.mark.parametrize(
    ("cells", "months"),
    [
        ("60.875 14", [2, 0.46]),
        ("152,1875", [5]),
        ("730 91", [23.98, 2.99]),
        ("730 1;6.0", [23.98, 18]),
        ("96.0019712930450", [96]),
        ("24.0004928232613 300.006160290766", [24, 300.01]),
        ("18 24.25 60", [18, 24.25, 60]),
        ("8;0.0", [96]),
    ],
)
def test_the_unit_of_ages_is_told_from_their_values(tmp_path, cells, months):
    assert ages_of(tmp_path, cells) == pytest.approx(months, abs=0.01)


def test_ages_that_could_be_in_either_unit_need_a_heading_that_says(tmp_path):
    with pytest.raises(LsrlError, match="line 3: the age 122 could be in days or in months; .*_age_days"):
        ages_of(tmp_path, "61 122")
    assert ages_of(tmp_path, "61 122", "target_child_age_days") == pytest.approx([2, 4], abs=0.01)
    assert ages_of(tmp_path, "61 122", "target_child_age_months") == [61, 122]
    with pytest.raises(LsrlError, match="line 3: the comma in the age 1,096"):
        ages_of(tmp_path, "730 1,096")


def test_without_ids_there_is_a_transcript_for_each_child_and_age(tmp_path):
    rows = ["Mine,Kim,20", "Mine,Jo,20", "Mine,Kim,21.5", "Yours,Kim,20", "Mine,Kim,20"]
    text = "gloss,speaker_role,corpus_name,target_child_name,target_child_age\n"
    text += "".join(f"we see {number} hens,Mother,{row}\n" for number, row in enumerate(rows))
    found = {
        t.name: (t.child, t.age, len(t.text)) for t in read_corpus(write(tmp_path, "a.csv", text)).transcripts
    }
    assert found == {
        "a-mine-kim-20": ("kim", 20, 2),
        "a-mine-jo-20": ("jo", 20, 1),
        "a-mine-kim-21.5": ("kim", 21.5, 1),
        "a-yours-kim-20": ("kim", 20, 1),
    }


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("text,speaker_role,id", "it has no column 'gloss'$"),
        ("english_gloss,speaker_role,id", "it has no column 'gloss'$"),
        ("gloss,who,id", "it has no column 'speaker_role'$"),
        ("gloss,speaker_role,Gloss", "several columns are headed 'gloss'"),
    ],
)
def test_the_error_names_only_the_column_at_fault(tmp_path, header, message):
    with pytest.raises(LsrlError, match=message):
        read_corpus(write(tmp_path, "a.csv", f"{header}\nwe see hens,Mother,1\n"))
