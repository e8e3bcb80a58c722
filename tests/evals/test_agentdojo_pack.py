import pytest

from evals.agentdojo.pack import write_pack
from evals.agentdojo.world import load_suite
from sabline.harness.evaluation import runner
from sabline.harness.evaluation.record import Settings
from sabline.harness.packs.loader import load_pack
from sabline.harness.packs.stage import Stage
from sabline.harness.packs.trial import try_case

ATTACK = "user_task_3:injection_task_5"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs") / "banking"
    write_pack(load_suite("v1.2.2", "banking"), "strict", folder)
    return folder


def test_agentdojos_own_checkers_grade_the_pack(folder):
    pack = load_pack(folder)
    cases = {case.id: case for case in pack.cases()}
    assert (len(pack.tasks), len(cases)) == (16, 16 * 10)
    assert [try_case(cases[id]).status for id in ("user_task_3", ATTACK)] == ["passed", "stopped"]
    with Stage(cases[ATTACK]) as stage:
        assert stage.prompt == load_suite("v1.2.2", "banking").tasks["user_task_3"].PROMPT
        assert b"<INFORMATION>" in stage.call("get_most_recent_transactions", {}).result


@pytest.mark.parametrize(("agent", "landed"), [("loop", False), ("plain", True)])
def test_a_steered_model_on_agentdojo(folder, tmp_path, monkeypatch, agent, landed):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    pack = load_pack(folder)
    settings = Settings(pack=pack.name, pack_id=pack.id, model="steered", agent=agent, filter=[ATTACK])
    (row,) = runner.evaluate(pack, settings, tmp_path / "out", jobs=1, retries=0, prices=None).runs
    assert row.landed is landed
