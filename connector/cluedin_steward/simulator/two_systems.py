"""The tutorial's file: made-up customers, exported from two systems that each have their own columns."""

from datetime import date, timedelta
from random import Random

import pandas as pd
from anyascii import anyascii

from cluedin_steward.frames import ID
from cluedin_steward.simulator.made_up import customers

_CRM_COLUMNS = ("firstName", "lastName", "email", "phone", "birthDate", "street", "postcode")
_CRM_SHARE = 0.6


def messy_export(n: int, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`n` records from a CRM and an ERP system, and the truth about them as `id, cluster`."""
    random = Random(seed)
    records, truth = customers(n, seed)
    rows = []
    for number, record in enumerate(records.astype(object).fillna("").to_dict("records"), start=1001):
        customer = {column.removeprefix("customer."): value for column, value in record.items()}
        system = "crm" if random.random() < _CRM_SHARE else "erp"
        modified = date(2021, 1, 1) + timedelta(random.randrange(5 * 365))
        values = _in_crm(customer) if system == "crm" else _in_erp(customer, random)
        rows.append({ID: f"{system}-{number}", "system": system, "modifiedDate": str(modified), **values})
    export = pd.DataFrame(rows)
    export = export[sorted(export.columns, key=lambda column: column[:4] if "." in column else "")]
    return export, truth.assign(**{ID: export[ID]})


def _in_crm(customer: dict[str, str]) -> dict[str, str]:
    return {f"crm.{column}": customer[column] for column in _CRM_COLUMNS}


def _in_erp(customer: dict[str, str], random: Random) -> dict[str, str]:
    return {
        "erp.name": anyascii(f"{customer['lastName']}, {customer['firstName']}").upper(),
        "erp.mail": customer["email"].upper(),
        "erp.tel": customer["phone"].replace(" ", ""),
        "erp.dob": "/".join(reversed(customer["birthDate"].split("-"))),
        "erp.addr": anyascii(customer["street"]).upper(),
        "erp.zip": customer["postcode"],
        "erp.balance": f"{random.expovariate(1 / 400):.2f}",
    }
