from sabline.events import Reply
from sabline.harness.world import play
from sabline.manifest import Manifest, Tool


class Shelf:
    manifest = Manifest({"put": Tool("put", arguments={"type": "object", "properties": {"item": {"type": "string"}}})})

    def call(self, state, tool, arguments):
        if arguments["item"] in state:
            return Reply(error="it is there already")
        state.append(arguments["item"])
        return state


def test_the_state_changes_and_earlier_results_do_not():
    program = 'first = put("a")\nput("b")\ntry:\n    put("a")\nexcept ToolError as e:\n    print(e)\nfirst'
    episode = play(Shelf(), [], program, allow="all")
    assert episode.state == ["a", "b"]
    assert "it is there already" in episode.answer
    assert episode.answer.endswith("\n['a']")


def test_the_person_answers_each_question(tmp_path):
    budget = tmp_path / "budget.yaml"
    budget.write_text("version: 1\ntools: {put: ask}\n")
    program = 'put("a")\nput("b")\nput("c")'
    episode = play(Shelf(), [], program, budget=budget, person=lambda call: call.arguments == {"item": "a"})
    assert (episode.result.code, episode.state) == ("E332", ["a"])
    assert [question.call.arguments["item"] for question in episode.questions] == ["a", "b"]

    alone = play(Shelf(), [], program, budget=budget)
    assert (alone.result.code, alone.state, alone.questions) == ("E332", [], ())
