"""What an engine does, in memory and over a store alike."""

import copy
import multiprocessing
import os
import pickle
import uuid
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest

import spondeo
from spondeo import Compound, Engine, Utterance, accept, add, counter, inform, propose

DEALS = spondeo.Rules()
PAY = add("ann", "bob", Compound("pay", 12.5))
OFFER = Utterance("ann", "bob", propose(PAY))
ACCEPT = Utterance("bob", "ann", accept(PAY))


@pytest.fixture(params=["memory", "store", "postgres"])
def engine(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Engine]:
    database = os.environ.get("SPONDEO_TEST_POSTGRES")
    if request.param == "postgres" and not database:
        pytest.skip("SPONDEO_TEST_POSTGRES names no database")
    stores = {"store": tmp_path / "talks.db", "postgres": f"{database}?store=test-{uuid.uuid4()}"}
    with Engine(DEALS, store=stores.get(request.param)) as engine:
        yield engine


def breach(engine: Engine) -> list[spondeo.Update]:
    """Leaves a breach, an open offer with an id, and an overdue reply."""
    deal = [add("bob", "ann", "haul", due=10), PAY]
    engine.apply(Utterance("ann", "bob", propose(deal), conversation="load"))
    engine.apply(Utterance("bob", "ann", accept(deal), conversation="load"))
    engine.apply(OFFER.replace(id="first"))
    engine.apply("cy -> ann: propose add(ann, cy, sing) by 5")
    return engine.advance(20)


def summary(engine: Engine) -> list[object]:
    why = engine.why("status(_, _, _, _, haul, breached, _)", depth=None)
    incidents = engine.query("incident(_, _, _, _, Action, Kind, Time)")
    return [engine.seq, engine.clock, engine.commitments(), engine.history(), engine.limits, why, incidents]


def test_every_form_of_an_utterance_is_the_same() -> None:
    text = 'bob -> ann in c at 1 id 7 meta "{\\"k\\":[1]}": counter add(ann, bob, x) rejecting add(ann, bob, y) by 60'
    point = counter(add("ann", "bob", "x"), "add(ann, bob, y)", reply_by="1m")
    made = Utterance("bob", "ann", point, conversation="c", time=1, id=7, meta={"k": [1]})
    as_dict = {"conversation": "c", "time": 1, "id": 7, "meta": {"k": [1]}, "speaker": "bob", "addressee": "ann"}
    as_dict["points"] = [{"counter": add("ann", "bob", "x"), "rejecting": add("ann", "bob", "y"), "reply_by": 60}]
    assert {Utterance.parse(form) for form in [text, made, as_dict, made.to_json(), str(made)]} == {made}
    assert Utterance("a", "b", "inform 1", {"inform": 1}, Compound("inform", 1)).points == [inform(1)] * 3


def test_a_relative_deadline_counts_from_the_utterance(engine: Engine) -> None:
    offer = OFFER.replace(reply_in=timedelta(minutes=1))
    assert '"reply_in":60' in offer.to_json() and Utterance.parse(offer.to_json()) == offer
    engine.advance(100)
    engine.apply(offer)
    engine.apply(offer.replace(time=200, conversation="next"))
    assert [proposal.deadline for proposal in engine.proposals()] == [160, 260]


def test_a_retry_with_a_relative_deadline_gets_its_first_step(engine: Engine) -> None:
    offer = OFFER.replace(reply_in=60, id="once")
    first = engine.apply(offer)
    engine.advance(30)
    assert (engine.apply(offer), engine.seq) == (first, 1)


def test_moves_are_filled_and_applied(engine: Engine) -> None:
    engine.apply(OFFER)
    moves = engine.seen_by("bob").moves()
    assert moves == engine.moves("bob") and list(moves) == [*moves.must[0].moves, *moves.may]
    assert moves[-1] == moves[len(moves) - 1] and not engine.seen_by("cy").moves("bob")
    template = next(move for move in moves if move.holes == ["action"])
    assert template.fill(action="x") == Utterance("bob", "ann", counter(add("ann", "bob", "x"), PAY))
    for wrong in [lambda: engine.apply(template), lambda: template.fill(action=1, price=2)]:
        with pytest.raises(spondeo.InputError, match="hole"):
            wrong()
    assert [change.action for change in engine.apply(moves[0]).added].count(Compound("pay", 12.5)) == 1


def test_advice_comes_when_it_is_asked_for(engine: Engine) -> None:
    engine.apply(OFFER)
    lower = Utterance("ann", "bob", propose(add("ann", "bob", Compound("pay", 10))))
    advice = engine.advice(lower)
    assert [(it.code, it.remedies) for it in advice] == [
        ("older_offer", [Utterance("ann", "bob", spondeo.reject(PAY))])
    ]
    assert engine.dry_run(lower).advice == engine.apply(lower, advice=True).advice == advice
    assert any(move.suggested for move in engine.moves("ann", advice=True))
    assert not any(move.suggested for move in engine.moves("ann"))


def test_timers_are_reported(engine: Engine) -> None:
    [update] = breach(engine)
    assert update.time == 10 and "breached" in {notice.incident for notice in update.notices}
    assert [(it.action, it.status, it.due) for it in engine.breached()] == [("haul", "breached", 10)]
    assert [it.creditor for it in engine.overdue("ann")] == ["cy"]
    engine.apply("ann -> cy: propose add(cy, ann, x, {within: 5})")
    engine.apply("cy -> ann: accept add(cy, ann, x, {within: 5})")
    assert engine.next_timer == 25
    assert [type(it) for it in engine.enter("ann -> cy at 30: inform hello")] == [spondeo.Update, spondeo.Step]


def test_what_ifs_nest_and_are_undone_even_by_an_exception(engine: Engine) -> None:
    breach(engine)
    before = summary(engine)
    with pytest.raises(ZeroDivisionError), engine.what_if() as trial:
        trial.advance(50)
        with engine.what_if():
            engine.apply(ACCEPT)
            assert summary(engine.fork()) == summary(engine) != before
        assert (engine.seq, engine.clock) == (4, 50)
        raise ZeroDivisionError
    assert summary(engine) == before


def test_copies_are_whole_and_independent(engine: Engine) -> None:
    breach(engine)
    before = summary(engine)
    for twin in [engine.fork(), copy.copy(engine), copy.deepcopy(engine), pickle.loads(pickle.dumps(engine.fork()))]:
        assert summary(twin) == before
        assert twin.apply(OFFER.replace(id="first")).seq == 3
        assert twin.apply(ACCEPT).seq == 5
    assert summary(engine) == before


def test_a_pickle_needs_no_rule_file(tmp_path: Path) -> None:
    path = tmp_path / "règles.dl"
    path.write_text("import pfp. debtor(A) :- commitment(_, _, A, _, _).", encoding="utf-8")
    engine = Engine(path, limits={"points": 3}, history=False)
    engine.apply(OFFER)
    path.unlink()
    twin = pickle.loads(pickle.dumps(engine))
    assert (twin.query("debtor(A)"), twin.limits["points"]) == ([{"A": "bob"}], 3)
    assert pickle.loads(pickle.dumps(engine.rules)).files == engine.rules.files
    with pytest.raises(spondeo.Error, match="history"):
        twin.history()


def test_engines_steps_and_errors_cross_processes() -> None:
    engine = Engine("pfp")
    engine.apply(OFFER)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(Engine.apply, (engine, ACCEPT)) == engine.apply(ACCEPT)
        with pytest.raises(spondeo.InputError) as raised:
            pool.apply(Engine.query, (engine, "trun(C, A)"))
    assert raised.value.diagnostics[0].text == "trun"


def test_a_store_keeps_what_was_said_and_has_one_writer(tmp_path: Path) -> None:
    path = tmp_path / "talks.db"
    with Engine("pfp", store=path) as engine:
        engine.apply(OFFER)
        with pytest.raises(spondeo.StoreError, match="one writer"):
            Engine(store=path)
        with pytest.raises(spondeo.Error, match="fork"):
            pickle.dumps(engine)
        with engine.what_if():
            engine.apply(ACCEPT)
            engine.close()
    with pytest.raises(spondeo.Error, match="closed"):
        engine.apply(ACCEPT)
    with pytest.raises(spondeo.StoreError, match="other rules"):
        Engine("deals", store=path)
    with Engine(store=path) as engine:
        assert ([said.utterance.points for said in engine.history()], list(engine.rules.files)) == (
            [OFFER.points],
            ["<pfp>"],
        )


def test_rules_can_change(engine: Engine) -> None:
    engine.apply(OFFER)
    assert engine.change_rules(spondeo.Rules("deals", text="waiting(A) :- turn(_, A).")) == []
    assert engine.query("waiting(A)") == engine.fork().query("waiting(A)") == [{"A": "bob"}]


def test_a_view_has_only_what_its_agent_knows(engine: Engine) -> None:
    cy = engine.seen_by("cy")
    breach(engine)
    assert [said.seq for said in cy.history()] == [1] and {it.creditor for it in cy.commitments()} == {"cy"}
    assert not cy.why("turn(_, bob)") and engine.why("turn(_, bob)")
    assert cy.has_ended("load") and cy.advice(OFFER) == [] and "bob" not in cy.diagram().svg


def test_a_parameter_is_only_data(engine: Engine) -> None:
    name = 'bob), turn(_, X % "'
    engine.apply(Utterance("ann", name, propose(add("ann", name, "x"))))
    assert engine.query("turn(C, A)", A=name) == [{"C": "main"}] and engine.query("turn(C, A)", A="bob") == []
    with pytest.raises(spondeo.InputError):
        engine.query("turn(C, A)", Agent="bob")


def test_why_takes_each_kind_of_question(engine: Engine) -> None:
    engine.apply(OFFER)
    assert engine.why(1) == engine.why("1") and engine.why(1, point=0).holds
    assert engine.why(ACCEPT) == engine.why(str(ACCEPT)) and engine.seq == 1
    brief, full = (engine.why("turn(main, bob)", depth=depth) for depth in (0, None))
    assert len(str(full)) > len(str(brief)) and full.nodes[full.roots[0]]["statement"] == "turn(main, bob)"


def test_every_result_survives_json_and_shows_text_as_text() -> None:
    engine, name = Engine(), "<script>x</script>"
    deal = add(name, "ann", Compound(name, 0.1), due=10)
    step = engine.apply(Utterance("ann", name, propose(deal), accept(PAY), conversation=name), advice=True)
    moves, lists = engine.moves(name, advice=True), [*engine.proposals(), *engine.turns(), *engine.history()]
    engine.apply(moves[0])
    [update] = engine.advance(20)
    results = [step, *step.added, *step.violations, *step.advice, moves, *moves, *moves.must, *lists, update]
    results += [*update.notices, *engine.commitments(), *engine.obligations(), engine.why(2, depth=None)]
    for result in results:
        twin = type(result).from_json(result.to_json())
        assert twin == result == pickle.loads(pickle.dumps(result)) and hash(twin) == hash(result)
        assert twin.to_dict() == result.to_dict() and "\n" not in repr(result)
        shown = ElementTree.fromstring(result._repr_html_())
        assert "".join(shown.itertext()) == str(result) and {part.tag for part in shown.iter()} <= {"pre", "span"}
    picture = ElementTree.fromstring(engine.diagram(name)._repr_svg_())
    assert name in "".join(picture.itertext()) and not any("script" in part.tag for part in picture.iter())


def test_an_activity_is_drawn() -> None:
    rules = spondeo.Rules("contract_net")
    assert rules.diagram(rules.activities[0]).mermaid.startswith("flowchart")


def test_verify_reports_failures_and_limits(tmp_path: Path) -> None:
    path = tmp_path / "scenario.dl"
    scenario = (Path(__file__).parents[2] / "rules" / "scenarios" / "pfp.dl").read_text(encoding="utf-8")
    path.write_text(scenario + '\nnever("anyone is asked") :- turn(_, _).', encoding="utf-8")
    report = spondeo.verify(path)
    assert not report and "propose" in (report.failures[0].counterexample or "") and "anyone is asked" in str(report)
    assert spondeo.verify("pfp", max_states=2).outcome == "incomplete"
