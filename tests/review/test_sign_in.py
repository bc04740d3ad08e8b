"""The review page behind a sign-in proxy, over several nights."""

import re
from pathlib import Path

import pytest
import requests

from cluedin_steward.decisions.ledger import read_history
from cluedin_steward.errors import InputError
from cluedin_steward.review.server import review_server
from tests.support.proxy import nginx
from tests.support.reports import exact_rule, keyed_run
from tests.support.review import Tab, client_of, open_page, press, serving, shown_ids, standing

SECRET = "a-secret-of-the-proxy"
GUIDE = Path(__file__).parents[2] / "docs/review.md"


@pytest.fixture
def night(tmp_path):
    def run(keys, names=None, **options):
        others = {"name": list(names or "x" * len(keys))}
        keyed_run(keys, others=others, **options).save(tmp_path / "out", report="")
        return tmp_path / "out"

    return run


def test_two_accounts_answer_under_their_own_names_through_nginx(browser, night, path, monkeypatch):
    monkeypatch.setenv("STEWARD_PROXY_SECRET", SECRET)
    accounts = {"finance": "one", "sales-østjylland": "two"}
    with serving(night("aabbcc"), path, who="", user_header="X-Remote-User") as direct:
        settings = re.search(r"(?s)```nginx\n(.*?)```", GUIDE.read_text(encoding="utf-8"))[1]
        settings = settings.replace("http://127.0.0.1:8400", direct.rstrip("/")).replace("THE SECRET", SECRET)
        with nginx(settings, accounts) as proxy:
            address, tabs = f"{proxy}/review/", []
            for name, password in accounts.items():
                account = browser.new_context(http_credentials={"username": name, "password": password})
                tabs.append(open_page(account.new_page(), address))
            assert [tab.inner_text("#signed-in") for tab in tabs] == list(accounts)
            cases = [shown_ids(tab) for tab in tabs]
            press(tabs[0], "s")
            night("aabbccddd", job={"rules": [exact_rule("key") | {"name": "new rule"}]})
            press(tabs[1], "d")
            assert "A newer run" in tabs[1].inner_text("#notice")
            assert (tabs[1].inner_text("#left"), tabs[1].locator("[value='new rule']").count()) == ("2", 1)

            forged = {"X-Remote-User": "sales-østjylland", "X_Remote_User": "boss"}
            as_finance = {"auth": ("finance", "one"), "headers": forged, "timeout": 30}
            screen = requests.post(f"{address}look", json={}, **as_finance).json()
            answer = {"case": screen["case"], "answer": "unsure", "who": "boss"}
            refused = [
                requests.post(f"{address}answer", json=answer, headers=forged, timeout=30),
                requests.post(f"{direct}answer", json=answer, headers=forged, timeout=30),
            ]
            assert [reply.status_code for reply in refused] == [401, 403]
            assert requests.post(f"{address}answer", json=answer, **as_finance).ok
            assert not any(SECRET in text for text in (direct, tabs[0].content(), refused[1].text))
            for tab in tabs:
                tab.context.close()
    one, other, *rest = read_history(path)
    assert [(list(old.pair), old.who) for old in (one, other)] == list(zip(cases, accounts, strict=True))
    assert {(old.verdict, old.who) for old in rest} == {("unsure", "finance")}


@pytest.mark.parametrize(
    ("prefix", "headers", "status"),
    [
        ("/s", {"User": "A"}, 200),
        ("/any/prefix", {"User": "A", "X-Steward-Secret": "s"}, 200),
        ("/s", {"User": "A", "Origin": "https://desk.example", "X-Forwarded-Host": "desk.example"}, 200),
        ("/s", {"User": "A", "Origin": "https://desk.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ("", {"User": "A"}, 403),
        ("", {"User": "A", "X-Steward-Secret": "other"}, 403),
        ("/s", {}, 403),
        ("/s", {"User": " "}, 403),
        ("/s", {"User": "A", "Origin": "https://other.example"}, 403),
        ("/s", {"User": "A", "Origin": "null"}, 403),
        ("/s", {"User": "A", "Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_what_the_proxy_vouches_for_is_let_in(proxied_client, prefix, headers, status):
    assert proxied_client.post(f"{prefix}/stay", json={}, headers=headers).status_code == status


@pytest.fixture(scope="module")
def proxied_client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    keyed_run("aa").save(folder, report="")
    return client_of(folder, folder / "decisions.csv", user_header="User")


def test_nobody_undoes_the_answer_of_another_account(proxied_client):
    def send(user, path, **message):
        return proxied_client.post(f"/s/{path}", json=message, headers={"User": user}).json

    step = send("A", "answer", case=send("A", "look")["case"], answer="same")["step"]
    assert "another sign-in" in send("B", "undo", step=step, who="A")["problem"]
    assert send("A", "undo", step=step)["said"] == "Undone"


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"host": "localhost"}, "Add --user-header"),
        ({"user_header": "X_User"}, "hyphens"),
        ({"user_header": ""}, "hyphens"),
        ({"user_header": "User", "who": "A"}, "Leave --as out"),
        ({"user_header": "User"}, "at least 16"),
    ],
)
def test_an_unsafe_start_is_refused(tmp_path, path, monkeypatch, options, remedy):
    monkeypatch.setenv("STEWARD_PROXY_SECRET", "short")
    with pytest.raises(InputError, match=remedy):
        review_server(tmp_path, path, **options)


@pytest.mark.parametrize("is_restarted", [False, True])
def test_an_answer_reaches_the_next_run_only_if_its_records_are_as_they_were(night, path, is_restarted):
    client = client_of(out := night("aaabbcc"), path)
    split, edited, kept = (Tab(client).look(search=id) for id in ("r0", "r3", "r5"))
    night("aazbbccdddd", "xxxyxxxxxxx")
    for tab in (split, edited, kept):
        tab.client = client_of(out, path) if is_restarted else client
    assert "no longer one case" in split.answer("same").text
    assert "no longer as you saw" in edited.answer("same").text
    assert (edited.records, standing(path)) == (["r3", "r4"], [])
    assert "Saved as" in kept.answer("different").text
    assert standing(path) == [("r5", "r6", "different")]
    night("aazbbccdddd", decisions=path)
    assert ("Undone" in kept.undo().text, kept.records) == (True, ["r5", "r6"])


def test_a_damaged_run_leaves_the_last_one_on_the_page(night, path, monkeypatch):
    tab = Tab(client_of(night("aabb"), path))
    (night("aabbcc") / "linked-records.parquet").write_bytes(b"cut short")
    screen = tab.answer("same").screen
    assert ("is damaged" in screen["notice"], screen["counts"]["open"]) == (True, 1)
    night("aabbccdd")
    monkeypatch.setattr("time.monotonic", lambda: float("inf"))
    assert tab.look().screen["counts"]["open"] == 3
