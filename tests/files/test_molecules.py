import datetime
import gzip

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rdkit import Chem

from hldn.errors import UserError
from hldn.files.molecules import MoleculeFile

SMILES = ["CCO", "C1CC", "c1ccccc1"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="molecules.csv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        file = MoleculeFile.open(tmp_path / name, **options)
        return file.table.names, list(file.records())

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,smiles\nCO,CCO\nCN,C1CC\nCS,c1ccccc1\n"),
        ("a.CSV", "\ufeffSMILES ;y\r\nCCO;1,5\r\n\r\nC1CC;2\r\n c1ccccc1 ;3\r\n;\r\n"),
        ("a.tsv", "My SMILES\nDate\t2024\n\nid\tMol\ty\na\tCCO\t1\nb\tC1CC\t\nc\tc1ccccc1"),
        ("a.csv", "Smiles\n\nid,smiles\na,CCO\nb,C1CC\nc,c1ccccc1\n"),
        ("a.csv", "CCO,1\nC1CC,2\nc1ccccc1,3\n"),
        ("a.csv", "My list\nyes,CCO\nno,C1CC\nno,c1ccccc1\n"),
        ("a.csv", "Canonical SMILES\nCCO\nC1CC\nc1ccccc1\n"),
        ("a.csv", ",mol\n0,CCO\n1,C1CC\n2,c1ccccc1\n"),
        ("a.smi", "smiles\nCCO ethanol\nC1CC\nc1ccccc1\n"),
        ("a.txt", "CCO\nC1CC\nc1ccccc1"),
        ("a.smi", "# a note\nCCO 1,1-a b\nC1CC 2,2-c\nc1ccccc1 \"3,3\n"),
        ("a.smi", "SMILES Name\nCCO ethyl alcohol\nC1CC\nc1ccccc1\tbenzene\n"),
        ("a.smi", "CCO\tethyl alcohol\t1\nC1CC\tb\t2\nc1ccccc1\tc\t3\n"),
    ],
)  # fmt: skip
def test_the_molecules_are_found_however_the_file_is_laid_out(read, name, text):
    names, records = read(text, name)
    assert [record.smiles for record in records] == SMILES
    assert all(len(record.cells) == len(names) and not record.problem for record in records)


def test_cells_stay_text_and_rows_keep_their_numbers(read):
    names, records = read('id,smiles,note\n007,CCO,NA\n\n1E5,,"a,\nb"\n#3,C\n4,N,x,y\n')
    assert names == ["id", "smiles", "note"]
    assert [(record.row, record.cells, record.problem) for record in records] == [
        (2, ["007", "CCO", "NA"], ""),
        (4, ["1E5", "", "a,\nb"], ""),
        (5, ["#3", "C", ""], ""),
        (6, ["4", "N", "x,y"], "4 cells where the table has 3 columns"),
    ]


def test_a_list_keeps_a_bad_first_line_its_names_and_its_extensions(read):
    text = "not_a_smiles first one\nC[C@H](N)O |&1:1| racemic\nCCO\n"
    names, records = read(gzip.compress(text.encode()), "a.smi.gz")
    assert names == ["smiles", "name"]
    assert [record.cells for record in records] == [
        ["not_a_smiles", "first one"],
        ["C[C@H](N)O |&1:1|", "racemic"],
        ["CCO", ""],
    ]


def test_a_named_column_settles_ambiguity(read):
    text = "reactant,product\nCCO,CC=O\n"
    with pytest.raises(UserError, match="'reactant' and 'product' each hold SMILES"):
        read(text)
    assert read(text, smiles_column="Product")[1][0].smiles == "CC=O"
    assert read("CO,CCCCCC\n", smiles_column="column_2")[1][0].smiles == "CCCCCC"
    with pytest.raises(UserError, match=r"no column 'mol'\. Its columns are 'reactant', 'product'"):
        read(text, smiles_column="mol")


def test_a_workbook_is_read_from_the_sheet_with_molecules(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this assay"])
    sheet = book.create_sheet("data")
    day = datetime.date(2024, 5, 1)
    for row in (
        [],
        [None, "Title"],
        [None, "id", "SMILES", "y", "day"],
        [None, 7, "CCO", 0.1, day],
    ):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    for content, name in (
        (None, "a.xlsx"),
        (gzip.compress((tmp_path / "a.xlsx").read_bytes()), "a.xlsx.gz"),
    ):
        names, [record] = read(content, name)
        assert names == ["id", "SMILES", "y", "day"]
        assert (record.row, record.cells) == (4, ["7", "CCO", "0.1", "2024-05-01"])


def test_parquet_keeps_null_rows(read, tmp_path):
    table = pa.table({"mol": ["CCO", None], "id": [2**60 + 1, None], "tags": [[1], None]})
    pq.write_table(table, tmp_path / "a.parquet")
    _, records = read(None, "a.parquet")
    assert [record.cells for record in records] == [["CCO", str(2**60 + 1), "[1]"], ["", "", ""]]


def test_an_sd_file_keeps_stereo_and_the_fields_of_a_bad_record(read):
    alanine = Chem.MolFromSmiles("C[C@H](N)C(=O)O")
    bad = Chem.MolToMolBlock(Chem.MolFromSmiles("FC(F)(F)F")).replace(" C ", " O ")
    text = (
        f"ala{Chem.MolToMolBlock(Chem.AddHs(alanine))}>  <id>  (1)\n007\n\n$$$$\n"
        f"{bad}> <id>\n008\n\n> <note>\ntwo\nlines\n\n$$$$\n"
        f"\n{Chem.MolToMolBlock(alanine, forceV3000=True)}"
    )
    names, records = read(text, "a.sdf")
    assert names == ["smiles", "name", "id", "note"]
    assert [record.cells for record in records] == [
        [Chem.MolToSmiles(alanine), "ala", "007", ""],
        ["", "", "008", "two\nlines"],
        [Chem.MolToSmiles(alanine), "", "", ""],
    ]
    assert "valence" in records[1].problem


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (None, "absent.csv", "There is no file"),
        ("\n\n", "a.csv", "is empty"),
        ("name,y\nethanol,1\n", "a.csv", "no column holds SMILES"),
        ("smiles,SMILES\nC,N\n", "a.csv", "each hold SMILES"),
        ('smiles,note\nC,"open\nN,x\n', "a.csv", "row 2: a quote is unmatched"),
        ("smiles,µM\nC,1\n".encode("cp1252"), "a.csv", "not UTF-8"),
        (gzip.compress(b"smiles\nC\n")[:-9], "a.csv.gz", "Cannot read"),
        ("smiles\nC\n", "a.xlsx", "Cannot read"),
        ("smiles\nC\n", "a.parquet", "Cannot read"),
        ("smiles\nC\n", "a.sdf", "not an SD file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_messages_name_the_cause(read, content, name, message):
    with pytest.raises(UserError, match=message):
        read(content, name)
