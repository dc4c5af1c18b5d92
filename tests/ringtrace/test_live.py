from tests.installation import Installation
from tests.ringtrace.live import check_live_scores_are_the_files


def test_rows_sent_live_get_the_scores_of_the_file(tmp_path):
    installation = Installation(tmp_path / "home")
    check_live_scores_are_the_files(installation, tmp_path, (installation.home / "embeddings.sqlite3").unlink)
