"""Steps that the embedded and the shared installation's tests have in common."""

from graphml.data.simulator import SMALL, simulate
from tests.installation import log_in

HELD_BACK = 100


def part(server, name):
    """The oldest process under `serve` that has this word on its command line."""
    return next(process for process in server.descendants() if name in process.cmdline())


def simulated_installation(installation, folder):
    """Store all but the newest simulated rows. Returns the file that has them all."""
    simulation = simulate(**SMALL)
    everything, mapping = simulation.write(folder)
    simulation.transactions[:-HELD_BACK].write_csv(folder / "first.csv")
    installation.run("ingest", folder / "first.csv", "--mapping", mapping)
    return everything


def queue_training(installation):
    installation.run(
        "shell", "-c", "from scoring.registry.training import start_training; start_training(None, True, 'trees')"
    )


def check_file_to_queue(installation, folder):
    everything = simulated_installation(installation, folder)
    installation.run("train", "--promote", "--model", "trees")
    scored = installation.count("scoring_score")
    assert scored > 100
    password = installation.create_user("ana", "analyst", "admin")

    with installation.serve() as server:
        assert "createuser" not in server.output
        alerts = "SELECT id FROM investigations_alert WHERE ring_id IS NOT NULL"
        rings = server.wait_for(lambda: installation.query(alerts), "rings were found")
        queue = log_in(server.url, "ana", password)
        assert any(f"/alerts/{alert}/" in queue for (alert,) in rings)

        assert f"stored {HELD_BACK} transactions" in installation.run("ingest", everything).stdout
        assert installation.count("scoring_score") == scored + HELD_BACK
        (folder / "labels.csv").write_text("id,fraud\nabsent,1\n")
        assert "1 unmatched" in installation.run("labels", folder / "labels.csv").stdout
        unfinished = "SELECT state FROM jobs_job WHERE state != 'done'"
        server.wait_for(lambda: set(installation.query(unfinished)) <= {("failed",)}, "the jobs finished")
        assert not installation.query("SELECT error FROM jobs_job WHERE state = 'failed'")
        assert server.stop() == 0
        assert "Traceback" not in server.output
    assert "intact" in installation.run("verifyaudit").stdout
