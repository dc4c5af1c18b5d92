import pytest

from graphml.errors import InputError
from graphml.progress import silent
from scoring.models import Score, Shadow, ShadowScore, Transaction
from scoring.registry import shadow, trained_models


@pytest.mark.slow
def test_a_shadow_scores_each_new_row_once_as_it_would_live_and_decides_nothing(lab, monkeypatch):
    monkeypatch.setattr(shadow, "ROWS_PER_STEP", 40)
    live, challenger = lab.train("flat", promote=True), lab.train("trees")
    lab.work("score")
    assert "is live" in lab.call("put", f"models/{live.pk}/shadow", status=400)["detail"]
    for _ in range(2):
        assert lab.call("put", f"models/{challenger.pk}/shadow")["shadow"]["is_on"]
    answers = lab.call("post", "transactions", lab.later[:100].to_dicts())
    assert {answer["model"] for answer in answers} == {live.pk} and not ShadowScore.objects.exists()

    def unreadable(trained):
        raise InputError("The model's files are missing.")

    with monkeypatch.context() as outage:
        outage.setattr(trained_models, "load", unreadable)
        with pytest.raises(InputError, match="missing"):
            shadow.score_in_shadow(silent)
        lab.routine("shadow")  # which fails only the first time
    assert "Shadow scoring is held up" in lab.page(f"/models/{challenger.pk}/")

    def killed_after_one_step(step, done):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shadow.score_in_shadow(killed_after_one_step)
    assert ShadowScore.objects.count() == 40
    lab.store(lab.later[100:])
    lab.routine("shadow")
    lab.routine("shadow")
    given = dict(ShadowScore.objects.values_list("transaction__external_id", "probability"))
    assert sorted(given) == sorted(lab.later["id"]) and not Score.objects.filter(model=challenger).exists()
    seen = lab.record(challenger)["shadow"]
    assert (seen["problem"], seen["result"]["rows"]) == ("", len(given))
    assert "Reviews that both would choose" in lab.page(f"/models/{challenger.pk}/")
    newest = lab.call("get", f"models/{challenger.pk}/shadow")["results"][0]
    assert newest == {
        "id": Transaction.objects.latest("seq").external_id,
        "score": given[newest["id"]],
        "model": challenger.pk,
    }

    lab.call("post", f"models/{challenger.pk}/promote")
    lab.work("score")
    counted = dict(challenger.scores.values_list("transaction__external_id", "probability"))
    assert given == pytest.approx({name: counted[name] for name in given})
    assert not Shadow.objects.get().is_on
