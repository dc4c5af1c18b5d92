import re

import pytest

from graphml.errors import InputError
from ringtrace.demo import Demo, choose_home
from tests.installation import Installation, free_port, log_in


def logins(output):
    return dict(re.findall(r"^  (analyst|approver|admin) +(\w+)$", output, re.MULTILINE))


def test_the_demo_takes_only_a_new_folder_or_an_earlier_demos(tmp_path, monkeypatch):
    real, fallback = tmp_path / "real", tmp_path / ".ringtrace-demo"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RINGTRACE_HOME")
    assert choose_home() == fallback
    monkeypatch.setenv("RINGTRACE_HOME", str(real))
    assert choose_home() == real
    Demo(real)
    (real / "ringtrace.sqlite3").touch()
    assert choose_home() == real
    (real / "demo.json").unlink()
    assert choose_home() == fallback
    (fallback / "something").mkdir(parents=True)
    with pytest.raises(InputError, match="other than a demo"):
        choose_home()


@pytest.mark.slow
def test_an_interrupted_demo_recovers_and_a_second_start_reuses_it(tmp_path):
    demo = Installation(tmp_path / "home")
    nothing_there = f"127.0.0.1:{free_port()}"
    beside_a_real_one = Installation(
        demo.home, DATABASE_URL=f"postgres://{nothing_there}/real", REDIS_URL=f"redis://{nothing_there}"
    )
    with beside_a_real_one.start("demo", "--port", free_port()) as first:
        first.wait_for_output("Loading the history")
        first.process.kill()

    with beside_a_real_one.serve(command="demo") as server:
        assert demo.query("SELECT id FROM investigations_alert WHERE ring_id IS NOT NULL")
        assert sorted(demo.query("SELECT state FROM investigations_report")) == [("approved",), ("in_review",)]
        assert demo.query("SELECT name FROM scoring_source ORDER BY id") == [("transactions",), ("sign-ins",)]
        assert demo.count("scoring_rule") == 1 and demo.count("scoring_rulehit")
        assert server.output.count("http://") == 1
        passwords = logins(server.output)
        assert "/alerts/" in log_in(server.url, "analyst", passwords["analyst"])
    stored = [demo.count(table) for table in ("scoring_transaction", "scoring_score", "scoring_trainedmodel")]

    demo.run("changepassword", "admin")
    with demo.serve(command="demo") as server:
        again = logins(server.output)
        assert again["analyst"] == passwords["analyst"] and len(again) == 3
        assert all(log_in(server.url, name, password) for name, password in again.items())
    assert [demo.count(table) for table in ("scoring_transaction", "scoring_score", "scoring_trainedmodel")] == stored
    assert stored[-1] == 1
