"""MM5. The votes here are made up to exercise the file and the arithmetic."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer import ExplorerWarning, InputError, evaluate, get_protocol, samples
from explorer.evaluation.inputs import open_inputs
from explorer.studies.meta.ballot import Question, VotePair, choose_pairs
from explorer.studies.meta.votes import answered, read_votes, record_vote, vote_summary
from tests.support import CASES


def question(image, a_on_left=True):
    return Question(VotePair("set", f"{image:03d}", "s_measure", "A", "auc", "B", "saliency|v:0.1"), a_on_left)


@pytest.fixture(scope="module")
def poll():
    return choose_pairs(open_inputs(samples())[0], get_protocol(), ["mae", "auc"], min_difference=0)


def test_pairs_are_the_images_whose_best_maps_differ_visibly(poll):
    scores = evaluate(samples(), measures=["mae", "auc"]).per_image.set_index("method").groupby("image")
    best = {image: (rows["mae"].idxmin(), rows["auc"].idxmax()) for image, rows in scores if rows["auc"].is_unique}
    assert {pair.image: (pair.method_a, pair.method_b) for pair in poll.pairs} == {
        image: methods for image, methods in best.items() if methods[0] != methods[1]
    }
    views = {each.pair: poll.view(each) for each in poll.ballot("x")}
    shares = {pair: np.mean(np.abs(view.left - view.right) > 0.25) for pair, view in views.items()}
    cut = np.median(list(shares.values()))
    fewer = choose_pairs(open_inputs(samples())[0], get_protocol(), ["mae", "auc"], min_difference=cut)
    assert set(fewer.pairs) == {pair for pair, share in shares.items() if share >= cut} != set(poll.pairs)


def test_each_voter_has_their_own_repeatable_balanced_ballot(poll, tmp_path):
    ballot = poll.ballot("Ann")
    assert ballot == poll.ballot(" Ann ") != poll.ballot("Bo")
    assert abs(2 * sum(each.a_on_left for each in ballot) - len(ballot)) <= 1
    for each in ballot:
        view = poll.view(each)
        assert (np.abs(view.left - view.gt).mean() < np.abs(view.right - view.gt).mean()) == each.a_on_left
    record_vote(tmp_path / "votes.csv", "Ann", ballot[0], "left")
    assert poll.ballot("Ann", answered=answered(tmp_path / "votes.csv", "Ann")) == ballot[1:]
    turned = choose_pairs(open_inputs(samples())[0], get_protocol(), ["auc", "mae"], min_difference=0)
    left = {each.pair.image for each in turned.ballot("Ann", answered=answered(tmp_path / "votes.csv", "Ann"))}
    assert left == {each.pair.image for each in ballot[1:]}


def test_the_summary_weighs_voters_alike_and_keeps_last_votes(tmp_path):
    path = tmp_path / "votes.csv"
    for image, choice in ((0, "right"), (0, "left"), (1, "left"), (2, "same"), (3, "right")):
        record_vote(path, "Ann", question(image), choice)
    record_vote(path, "Bo", question(0, a_on_left=False), "right")
    record_vote(
        path, "Cy", Question(VotePair("set", "000", "auc", "B", "s_measure", "A", "saliency|v:0.1"), True), "left"
    )
    (row,) = vote_summary(path).itertuples()
    assert (row.measure, row.value, row.n, row.votes, row.pairs, row.ties) == ("s_measure", 162.5 / 3, 3, 6, 4, 1)
    assert np.isnan(row.low)
    for voter in "DEF":
        record_vote(path, voter, question(0), "left")
    (row,) = vote_summary(path).itertuples()
    assert 0 < row.low < row.value < row.high <= 100


def test_names_stay_text(tmp_path):
    names = ["007", "=1+1", "NA", "'t Hooft", 'a,"b"', "图"]
    for name in [*names, "two\nlines"]:
        record_vote(tmp_path / "votes.csv", name, question(7), "left")
    votes = read_votes(tmp_path / "votes.csv")
    assert votes["voter"].tolist() == [*names, "two lines"]
    assert set(votes["image"]) == {"007"}
    assert ",'=1+1," in (tmp_path / "votes.csv").read_text("utf-8")


def test_a_file_torn_at_any_byte_spoils_no_other_vote(tmp_path):
    path, voters = tmp_path / "votes.csv", ["Ann", 'Bo, "图"']
    for voter in voters:
        record_vote(path, voter, question(0), "left")
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        record_vote(path, "Cy", question(1), "right")
        assert read_votes(path)["voter"].tolist() == [*voters[: whole[:length].count(b",v1")], "Cy"]
    path.write_bytes(whole[:-5])
    with pytest.warns(ExplorerWarning, match="1 damaged line"):
        assert vote_summary(path)["votes"].tolist() == [1]


def test_processes_and_threads_vote_at_once(tmp_path):
    path = tmp_path / "votes.csv"
    votes = [(path, f"voter {voter}", question(image), "left") for image in range(40) for voter in range(6)]
    with multiprocessing.get_context("spawn").Pool(2) as pool, ThreadPoolExecutor(3) as threads:
        pending = pool.starmap_async(record_vote, votes[20:200], chunksize=5)
        list(threads.map(lambda vote: record_vote(*vote), votes[:20]))
        while len(read_votes(path)) == 20 and not pending.ready():
            pending.wait(0.01)
        list(threads.map(lambda vote: record_vote(*vote), votes[200:]))
        pending.get(60)
    found = read_votes(path)
    assert found.groupby("voter")["image"].nunique().tolist() == [40] * 6
    assert len(path.read_bytes().splitlines()) == 241


def test_another_file_is_not_appended_to(tmp_path):
    (path := tmp_path / "scores.csv").write_text("method,mae\n")
    with pytest.raises(InputError, match="not a file of v1 votes"):
        record_vote(path, "Ann", question(0), "left")
    assert path.read_text() == "method,mae\n"


def test_votes_that_a_spreadsheet_saved_give_the_same_summary(tmp_path):
    stored = CASES / "stored/votes-1.csv"
    table = pd.read_csv(stored, dtype=str).rename(columns=str.title).iloc[:, ::-1]
    table.loc[0, "Voter"] = " Generated"
    table.to_csv(tmp_path / "v.csv", sep=";", index=False, encoding="utf-16")
    pd.testing.assert_frame_equal(explorer.vote_summary(tmp_path / "v.csv"), explorer.vote_summary(stored))
