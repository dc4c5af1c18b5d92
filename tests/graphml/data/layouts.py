"""Small invented files in the layouts of public data sets."""

import csv
from datetime import datetime, timedelta

import numpy as np

CURRENCIES = (
    "US Dollar,Euro,Australian Dollar,Bitcoin,Brazil Real,Canadian Dollar,Mexican Peso,Ruble,Rupee,Saudi Riyal,Shekel,"
    "Swiss Franc,UK Pound,Yen,Yuan"
)
PAYSIM = (
    "step,type,amount,nameOrig,oldbalanceOrg,newbalanceOrig,nameDest,oldbalanceDest,newbalanceDest,"
    "isFraud,isFlaggedFraud"
)
IBM = (
    "Timestamp,From Bank,Account,To Bank,Account,Amount Received,Receiving Currency,Amount Paid,Payment Currency,"
    "Payment Format,Is Laundering"
)


def numbered(prefix, count):
    return [f"{prefix}{n}" for n in range(1, count + 1)]


def save(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return path


def ieee_cis(folder, count=728):
    """Evenly over 182 days. Every fourth row has an identity, and every fifth is fraud, mostly of product C."""
    random = np.random.default_rng(0)
    header = [
        *("TransactionID", "isFraud", "TransactionDT", "TransactionAmt", "ProductCD", *numbered("card", 6)),
        *("addr1", "addr2", "dist1", "dist2", "P_emaildomain", "R_emaildomain"),
        *(*numbered("C", 14), *numbered("D", 15), *numbered("M", 9), *numbered("V", 339)),
    ]
    counts = np.array(["", "", "0.0", "0.0", "1.0", "1.0", "2.0", "3.0"])
    rows, identities = [], []
    for n in range(count):
        second, fraud, customer = 86400 + n * 182 * 86400 // count, n % 5 == 0, n % 37
        since_first_use = second // 86400 + customer + 13
        rows.append(
            [
                *(3_000_000 + n, int(fraud), second, f"{20 + n % 90}.125", "C" if fraud or n % 31 == 0 else "W"),
                *(10_000 + customer, "", "150.0", "visa", "226.0", "debit", "" if n % 9 == 8 else "315.0", "87.0"),
                *("19.0", "", "example.com", "", *random.choice(counts[2:], 14)),
                *(f"{since_first_use}.0", *random.choice(counts, 14), "T", "T", "F", "M2", "F", "T", "", "", ""),
                *random.choice(counts, 299),
                *random.exponential(200, 40).round(1).astype(np.float32).tolist(),
            ]
        )
        if n % 4 == 0:
            identities.append(
                [
                    *(3_000_000 + n, "-5.0", f"{70_000 + n}.0", *[""] * 8, "100.0", "NotFound", "", "-480.0", "New"),
                    *("NotFound", "166.0", *[""] * 10, "New", "NotFound", "Android 7.0", "chrome 62.0", "32.0"),
                    *("2220x1080", "match_status:2", "T", "F", "T", "T", "mobile", f"Phone {n % 3} Build/AB12"),
                ]
            )
    identity_header = ["TransactionID", *(f"id_{n:02}" for n in range(1, 39)), "DeviceType", "DeviceInfo"]
    save(folder / "train_identity.csv", identity_header, identities)
    return save(folder / "train_transaction.csv", header, rows)


def paysim(folder):
    """A row for each of the 743 steps."""
    rows = []
    for step in range(1, 744):
        fraud = step % 5 == 0
        kind, amount = ("TRANSFER", "1.0E7") if fraud or step % 31 == 0 else ("PAYMENT", f"{100 + step}.64")
        payee = f"{'M' if kind == 'PAYMENT' else 'C'}{900_000 + step % 41}"
        rows.append([step, kind, amount, f"C{100_000 + step}", amount, "0.0", payee, "0.0", "0.0", int(fraud), 0])
    return save(folder / "PS_20174392719_1491204439457_log.csv", PAYSIM.split(","), rows)


def ibm_aml(folder):
    """Three rows an hour for eleven days, in each currency by turns."""
    rows, currencies = [], CURRENCIES.split(",")
    for n in range(11 * 72):
        time, fraud = datetime.fromisoformat("2022-09-01") + timedelta(minutes=20 * n), n % 7 == 0
        paid, kind = currencies[n % 15], "ACH" if fraud or n % 31 == 0 else "Credit Card"
        sender, receiver = (f"0{10 + n % 2}", f"80011E9{n % 40:02}"), ("010", f"80011E9{(n + 2) % 23:02}")
        received = "Euro" if n % 4 == 0 else paid
        rows.append([f"{time:%Y/%m/%d %H:%M}", *sender, *receiver, "8.53", received, "10.00", paid, kind, int(fraud)])
    return save(folder / "HI-Small_Trans.csv", IBM.split(","), rows)
