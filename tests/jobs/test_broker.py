import pytest

from graphml.errors import InputError
from jobs import broker
from jobs.queue import enqueue
from tests.installation import free_port

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def use_broker(settings):
    def use(url):
        settings.BROKER_URL = url
        broker.celery.cache_clear()

    yield use
    broker.celery.cache_clear()


def waiting(queue):
    with broker.celery().connection() as connection:
        return connection.default_channel.queue_declare(queue).message_count


def test_a_damaged_broker_file_is_replaced_and_training_has_its_own_queue(use_broker, settings, tmp_path):
    settings.BROKER_FILE = tmp_path / "broker.sqlite3"
    settings.BROKER_FILE.write_text("not a database" * 100)
    use_broker(f"sqla+sqlite:///{settings.BROKER_FILE}")
    broker.prepare_broker()
    for kind in ("train", "score", "rings"):
        enqueue(kind)
    assert (waiting("gpu"), waiting("default")) == (1, 2)


def test_a_job_stays_queued_when_redis_is_down(use_broker):
    use_broker(f"redis://127.0.0.1:{free_port()}/0")
    assert enqueue("score").state == "queued"
    with pytest.raises(InputError, match="REDIS_URL"):
        broker.prepare_broker()
