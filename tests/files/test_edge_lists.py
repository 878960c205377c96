import csv
import gzip
import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hldn.errors import UserError
from hldn.files import columns
from hldn.files.edge_lists import read_edge_list

EDGES = "0,1\n1,2\n2,10\n"
LABELS = "0,a\n1,null\n10,b\n"


@pytest.fixture
def read(tmp_path):
    def read(edges=EDGES, labels=LABELS, **options):
        (tmp_path / "edges.txt").write_bytes(edges.encode())
        (tmp_path / "labels.txt").write_bytes(labels.encode())
        return read_edge_list(tmp_path / "edges.txt", tmp_path / "labels.txt", **options)

    return read


def assert_is_the_path(graph):
    assert graph.node_ids == ["0", "1", "2", "10"]
    assert graph.edges.tolist() == [[0, 1, 2], [1, 2, 3]]
    assert graph.labels.tolist() == [0, -1, -1, 1]
    assert graph.class_names == ["a", "b"]


@pytest.mark.parametrize(
    "edges",
    [
        EDGES,
        "\ufeffSource;Target\r\n0;1\r\n\r\n1;2\r\n2;10\r\n;\r\n",
        "# a comment, with a comma\n# From\tTo\n0\t1\n# 5\t6\n1\t2\n2\t10",
        "  0   1\n  1\t2 # why\n  2  10  \n",
        "0 1\n1 2\n#5 6\n2 10\n",
        "My graph\n\ncaller,callee\n0,1\n1,2\n2,10\n",
        '"","u","v"\n"1",0,1\n"2",1,2\n"3",2,10\n',
        'target, source\n"1", "0"\n2, 1\n10, 2\n',
        "0,1.0\n1,2.0\n2,10.0\n",
        "0.0e+00 1.0e+00\n1.0e+00 2.0e+00\n2.0e+00 1.0e+01\n",
    ],
)
def test_edge_files_as_people_save_them(read, edges, caplog):
    graph = read(edges)
    assert_is_the_path(graph)
    assert graph.weights is None
    assert not caplog.records


@pytest.mark.parametrize(
    "labels",
    [
        "node,label\n0,a\n1,\n10,b\n",
        "person,party\n0,a\n10,b\n0,a\n",
        "1\n0 a\n2\n10 b\n",
        "Class,Age,ID\na,30,0\nb,40,10\n",
        "0,a\nnull,null\n2,NULL\n10,b\n",
    ],
)
def test_label_files_as_people_save_them(read, labels):
    assert_is_the_path(read(labels=labels))


def test_gzip_and_parquet(tmp_path):
    edges = pa.table({"a": [0, 1, 2], "b": [1.0, 2.0, 10.0], "weight": [0.5, 2, 1e-9]})
    pq.write_table(edges, tmp_path / "edges.parquet")
    (tmp_path / "labels.csv.gz").write_bytes(gzip.compress(LABELS.encode()))
    graph = read_edge_list(tmp_path / "edges.parquet", tmp_path / "labels.csv.gz")
    assert_is_the_path(graph)
    assert graph.weights.tolist() == [0.5, 2, 1e-9]


@pytest.mark.parametrize(
    ("edges", "options", "weights"),
    [
        ("0 1 0.5\n1 2 2\n2 10 0\n", {}, [0.5, 2, 0]),
        ("0;1;0,5\n1;2;2\n2;10;1,250\n", {}, [0.5, 2, 1.25]),
        ("a,b,Weight\n0,1,1\n1,2,2\n2,10,3\n", {}, [1, 2, 3]),
        ("a,b,year\n0,1,1\n1,2,2\n2,10,3\n", {}, None),
        ("a,b,year,calls\n0,1,9,1\n1,2,9,2\n2,10,9,3\n", {"weights": "calls"}, [1, 2, 3]),
        ("0,1,-1\n1,2,2\n2,10,3\n", {"weights": False}, None),
        ("0 1 {}\n1 2 {}\n2 10 {}\n", {}, None),
    ],
)
def test_weights(read, edges, options, weights):
    graph = read(edges, **options)
    assert_is_the_path(graph)
    assert (graph.weights if weights is None else graph.weights.tolist()) == weights


def test_a_first_row_of_words_is_data_if_its_names_come_up_again(read, caplog):
    labels = "007,NA\n7,EU\n"
    assert read("source,7\n7,007\n", labels).node_ids == ["007", "7", "source"]
    assert read("bait,prey\n7,007\n", labels).node_ids == ["007", "7"]
    assert "['bait', 'prey'], for a header" in caplog.text
    assert read("7,007\n", labels).class_names == ["EU", "NA"]


def test_a_labelled_node_without_edges_is_kept_and_named(read, caplog):
    graph = read(labels=LABELS + "99,b\n")
    assert (graph.node_ids[-1], graph.labels[-1]) == ("99", 1)
    assert "unknown nodes: 1 of 3" in caplog.text and "'99'" in caplog.text


@pytest.mark.parametrize(
    ("edges", "labels", "message"),
    [
        (EDGES, "node,label\nn0,a\nn1,b\n", "unknown nodes: 2 of 2.*'n0'.*look like '0'"),
        (EDGES, LABELS + "0,b\n", "conflicting labels: node '0' is 'a' in row 1 and 'b' in row 4"),
        (EDGES, "0,a\n1,a\n", "a single class, 'a'"),
        (EDGES, "0,null\n", "no labels"),
        (EDGES, "node,age,town\n0,1,a\n", "label_column"),
        ("# c\n0,1,1\n\n1,10,-2\n", LABELS, "row 4: the weight '-2' is negative"),
        ("0,1,1\n1,10,inf\n", LABELS, "row 2: the weight 'inf' is not a finite"),
        ("0,1,1\n1,10,high\n", LABELS, "row 2: the weight 'high' is not a number"),
        (EDGES + "3\n", LABELS, "row 4: a node id is missing"),
        (EDGES + "3,4,5\n" + EDGES * 2, LABELS, "row 4: 3 cells"),
        (EDGES + '3,"4\n5,6\n', LABELS, "row 4: a quote is unmatched"),
        ("source,target\n", LABELS, "no edges"),
        ("", LABELS, "is empty"),
    ],
)
def test_messages_name_the_cause(read, edges, labels, message):
    with pytest.raises(UserError, match=message):
        read(edges, labels)


def test_rows_are_counted_across_blocks(read, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_CHARACTERS", 16)
    with pytest.raises(UserError, match="row 204: the weight"):
        read("0,1,1\n" * 100 + "\n# c\n\n" + "1,10,1\n" * 100 + "1,2,-1\n")


IDS = st.one_of(
    st.integers(0, 12).map(str),
    st.text('ab7 ,;"\né', min_size=1, max_size=4).filter(lambda text: text == text.strip()),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(IDS, IDS), max_size=20), st.sampled_from(",;\t"), st.integers(1, 80))
def test_any_ids_come_back_whatever_the_block_size(tmp_path_factory, pairs, separator, block):
    pairs = [("0", "10"), *pairs]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([("from", "to"), *pairs])
    folder = tmp_path_factory.mktemp("graph")
    (folder / "edges.csv").write_bytes(text.getvalue().encode())
    (folder / "labels.csv").write_text("0,a\n10,b\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "BLOCK_CHARACTERS", block)
        graph = read_edge_list(folder / "edges.csv", folder / "labels.csv")
    assert np.array(graph.node_ids)[graph.edges.T].tolist() == list(map(list, pairs))
