import pytest

from graphml.clock import DAY, STRAGGLERS, data_now

WALL = 10_000 * DAY


@pytest.mark.parametrize(("ahead", "now"), [([], 0), ([6, 12], 12), ([400], 0), ([3, 400, 401, 9000], 3)])
def test_now_is_the_newest_time_but_for_a_few_far_ahead(ahead, now):
    days = sorted([0] * 100 + ahead, reverse=True)[: STRAGGLERS + 1]
    assert data_now([day * DAY for day in days], WALL) == now * DAY


def test_traffic_that_resumes_after_a_gap_moves_now_once_there_is_enough_of_it():
    assert data_now([400 * DAY] * (STRAGGLERS + 1), WALL) == 400 * DAY


@pytest.mark.parametrize("rows", [1, STRAGGLERS + 1])
def test_now_is_never_after_the_wall_clock(rows):
    assert data_now([WALL + DAY] * rows, WALL) == WALL
