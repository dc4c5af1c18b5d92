import polars as pl
import pytest
from polars.testing import assert_frame_equal

from graphml.data.mapping import load_mapping, parse_mapping
from graphml.data.simulator import SMALL, simulate, simulate_customers
from graphml.data.transaction_reader import read_transactions
from graphml.identity.mailboxes import mailbox

SIMULATION = simulate(**SMALL)
CUSTOMERS = simulate_customers(SIMULATION)
ROWS = CUSTOMERS.simulation.transactions.join(SIMULATION.rings, on="id", how="left").with_columns(
    fraud=pl.col("id").is_in(SIMULATION.frauds.implode()),
    mailbox=pl.col("email").map_elements(mailbox, pl.String),
)


def test_the_transactions_only_gain_an_email_and_a_seed_decides_the_rest():
    assert_frame_equal(CUSTOMERS.simulation.transactions.drop("email"), simulate(**SMALL).transactions)
    assert parse_mapping(CUSTOMERS.simulation.mapping).entities["email"].type == "email"
    again, other = simulate_customers(SIMULATION), simulate_customers(SIMULATION, seed=1)
    assert again.sign_ins.equals(CUSTOMERS.sign_ins) and not other.sign_ins.equals(CUSTOMERS.sign_ins)
    assert again.simulation.transactions.equals(CUSTOMERS.simulation.transactions)
    assert sorted(CUSTOMERS.profiles["account"]) == sorted(ROWS["payer"].unique())


def test_sign_ins_read_as_events_with_no_amount(tmp_path):
    events, mapping = CUSTOMERS.write_sign_ins(tmp_path)
    (batch,) = read_transactions(events, mapping := load_mapping(mapping), b"key")
    assert not mapping.moves_money and batch.rejected.is_empty()
    assert set(batch.rows["feature:kind"]) == {"sign_in", "failed_sign_in", "password_reset"}


def test_a_password_reset_often_comes_before_a_takeover_and_now_and_then_before_an_honest_payment():
    resets = CUSTOMERS.sign_ins.filter(kind="password_reset").select("at", payer="account")
    firsts = ROWS.sort("created_at").filter(pl.struct("payer", "ring").is_first_distinct() | ~pl.col("fraud"))
    rows = firsts.join_asof(
        resets, left_on="created_at", right_on="at", by="payer", tolerance="30m", check_sortedness=False
    )
    assert rows.filter(pattern="takeover")["at"].is_not_null().mean() > 0.4
    assert 0 < rows.filter(~pl.col("fraud"))["at"].is_not_null().mean() < 0.03


def test_rings_share_mailboxes_far_more_than_spellings_and_households_share_some_too():
    def sharing(rows, column):
        return rows.select((pl.col("payer").n_unique().over(column) > 2).mean()).item()

    farms = ROWS.filter(pl.col("pattern").is_in(["account farm", "sleepers", "collusion"]))
    assert sharing(farms, "mailbox") > 0.4 > 0.15 > sharing(farms, "email")
    assert ROWS.filter(~pl.col("fraud"), pl.col("payer").n_unique().over("mailbox") > 1).height


@pytest.mark.parametrize("fraud_rate", [0, 0.5])
def test_the_smallest_simulation_has_them_too(fraud_rate):
    assert len(simulate_customers(simulate(days=1, customers=50, fraud_rate=fraud_rate)).sign_ins)
