import fcntl
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from scoring.db import write_lock
from scoring.events.log import last_seq, locked_log
from tests.installation import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_waiting_writer_goes_before_the_next_chunk(monkeypatch):
    monkeypatch.setattr(write_lock, "LONGEST_PAUSE", 60)

    def write():
        try:
            with locked_log() as log:
                return log.take(1)[0]
        finally:
            connection.close()

    def someone_waits():
        with write_lock._folder(connection) as folder:
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True

    with locked_log():
        pass
    with ThreadPoolExecutor(1) as pool:
        with locked_log() as log:
            log.take(1)
            waiting = pool.submit(write)
            wait_until(someone_waits, "the other writer")
        write_lock.give_way()
        with locked_log() as log:
            log.take(1)
    assert (waiting.result(), last_seq()) == (2, 3)
