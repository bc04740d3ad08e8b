import json
import logging
import ssl
import time
import traceback
from email.utils import formatdate
from urllib.parse import urlencode

import pytest
import trustme

from cluedin_steward import load
from cluedin_steward.api import NoAnswerError, connect
from cluedin_steward.errors import CluedInError
from cluedin_steward.simulator import Reply, Simulator
from tests.support.cluedin import people

PASSING = ["throttled", "server_error", "unavailable", "gateway_page", "login_page", "dropped", "cut_short"]
MERGE = "/v1/entity/mergeEntities"


def load_from(simulator, **context):
    return load("/Customer", page_size=2, context=simulator.context | context)


def answering(status, body=b"", **headers):
    return lambda request, answer: Reply(status, body, headers)


@pytest.mark.parametrize("route", ["login", "search"])
@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_survived(serve, pauses, fault, route):
    simulator = serve()
    simulator.fail(fault, route, after=route == "search", times=3)
    assert list(load_from(simulator)["id"]) == list(simulator.records())
    assert len(pauses) == 3


def test_a_time_out_is_survived(serve, monkeypatch, caplog):
    monkeypatch.setenv("STEWARD_TIMEOUT_SECONDS", "0.3")
    simulator = serve()
    simulator.fail("stalled", after=1)
    with caplog.at_level(logging.INFO, "cluedin_steward"):
        assert len(load_from(simulator)) == 5
    assert "did not answer in 0.3 s" in caplog.text


@pytest.mark.parametrize("fault", PASSING)
def test_a_lasting_fault_is_reported_within_a_minute(serve, pauses, fault):
    simulator = serve()
    simulator.fail(fault, times=None)
    with pytest.raises(CluedInError, match="Gave up"):
        load_from(simulator)
    assert 30 < sum(pauses) < 60


def test_a_dead_server_is_reported_within_a_minute(pauses):
    with Simulator(people([1])) as simulator:
        pass
    with pytest.raises(CluedInError, match="refused"):
        load_from(simulator)
    assert sum(pauses) < 60


@pytest.mark.parametrize("header", [lambda: "20", lambda: formatdate(time.time() + 22, usegmt=True)])
def test_retry_after_is_honoured(serve, pauses, header):
    simulator = serve()
    simulator.fail(answering(429, **{"Retry-After": header()}))
    load_from(simulator)
    assert 15 <= pauses[0] < 23


def test_a_retry_after_of_an_hour_is_reported_at_once(serve, pauses):
    simulator = serve()
    simulator.fail(answering(429, **{"Retry-After": "3600"}))
    with pytest.raises(CluedInError, match="3,600 s"):
        load_from(simulator)
    assert not pauses


@pytest.mark.parametrize("token", ["jwt", "base64url", "opaque"])
def test_a_token_that_runs_out_mid_load_is_renewed(serve, token):
    simulator = serve(token=token, token_uses=3)
    assert len(load_from(simulator)) == 5
    assert len(simulator.requests_to("login")) == 2


@pytest.mark.parametrize("token", ["jwt", "base64url", "opaque"])
def test_an_api_token_needs_no_login(serve, token):
    simulator = serve(token=token)
    context = {"org_url": simulator.url + "/", "access_token": simulator.tokens.new_api_token()}
    assert len(load("/Customer", context=context)) == 5
    assert not simulator.requests_to("login")

    simulator.tokens.revoke_all()
    with pytest.raises(CluedInError, match="access_token is wrong, expired or revoked"):
        load("/Customer", context=context)


def test_a_403_renews_the_token_only_if_it_is_due(serve, monkeypatch):
    simulator = serve(token="base64url")
    simulator.fail("forbidden")
    with pytest.raises(CluedInError, match="permission"):
        load_from(simulator)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr("cluedin_steward.api.client.time.time", lambda: tomorrow)
    simulator.fail("forbidden")
    assert len(load_from(simulator)) == 5


@pytest.mark.parametrize(
    ("wrong", "setting"),
    [({"user_password": "wrong"}, "user_password"), ({"org_name": "wrong"}, "org_name")],
)
def test_a_wrong_login_is_tried_once_and_names_the_setting(serve, wrong, setting):
    simulator = serve()
    with pytest.raises(CluedInError, match=f"Check .*{setting}"):
        load_from(simulator, **wrong)
    assert len(simulator.requests) == 1


def test_a_wrong_auth_url_is_named(serve):
    simulator = serve()
    with pytest.raises(CluedInError, match="auth_url"):
        load_from(simulator, auth_url=simulator.url)


def test_one_connection_carries_compressed_pages(serve):
    simulator = serve([1] * 50)
    load_from(simulator)
    assert {request.connection for request in simulator.requests} == {1}
    assert all("gzip" in request.headers["accept-encoding"] for request in simulator.requests)


def test_netrc_does_not_replace_the_token(serve, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert len(load_from(serve())) == 5


@pytest.mark.parametrize("status", [301, 302, 307, 308])
@pytest.mark.parametrize("route", ["login", "search"])
def test_no_secret_follows_a_redirect(serve, route, status):
    simulator, elsewhere = serve(), serve()
    simulator.fail(answering(status, Location=f"{elsewhere.url}/auth/connect/token"), route)
    with pytest.raises(CluedInError, match="redirects"):
        load_from(simulator)
    assert not elsewhere.requests


@pytest.mark.parametrize("status", [200, 400, 401, 500])
@pytest.mark.parametrize("route", ["login", "search"])
def test_a_server_that_echoes_secrets_gets_none_into_errors_or_logs(serve, caplog, route, status):
    simulator = serve()
    simulator.tokens.password = password = 'pä55 "w0rd"&+'
    secrets = {"w0rd"}

    def echo(request, answer):
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        secrets.update([token[:40]] if token else [])
        message = f"{urlencode({'password': password})} {password} {token}"
        return Reply(
            status, json.dumps({"errors": [{"message": message}]}, ensure_ascii=status == 400).encode()
        )

    simulator.fail(echo, route, times=None)
    with caplog.at_level(logging.DEBUG), pytest.raises(CluedInError) as error:
        load_from(simulator)
    shown = caplog.text + "".join(traceback.format_exception(error.value))
    assert not [secret for secret in secrets if secret in shown]


@pytest.mark.parametrize("fault", ["server_error", "applied_then_dropped", "throttled"])
def test_post_once_is_never_resent(serve, fault):
    simulator = serve()
    simulator.fail(fault, "merge")
    with connect(simulator.context) as client, pytest.raises(NoAnswerError):
        client.post_once(MERGE, [], {"targetId": "a", "ids": "b"})
    assert len(simulator.requests_to("merge")) == 1


class TestTls:
    @pytest.fixture
    def authority(self):
        return trustme.CA()

    @pytest.fixture
    def simulator(self, serve, authority):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        return serve(tls=tls)

    @pytest.mark.parametrize("context", [{}, {"verify_tls": None}, {"verify_tls": "yes"}, {"verify_tls": 1}])
    def test_an_unknown_certificate_gets_no_password_and_no_retry(self, simulator, pauses, context):
        with pytest.raises(CluedInError, match="certificate"):
            load_from(simulator, **context)
        assert not simulator.requests
        assert not pauses

    def test_a_ca_file_is_trusted_and_no_other(self, simulator, authority, tmp_path, monkeypatch):
        authority.cert_pem.write_to_path(tmp_path / "right.pem")
        trustme.CA().cert_pem.write_to_path(tmp_path / "wrong.pem")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "wrong.pem"))
        assert len(load_from(simulator, verify_tls=str(tmp_path / "right.pem"))) == 5
        (tmp_path / "empty.pem").write_text("no certificate")
        for name in ("wrong.pem", "empty.pem"):
            with pytest.raises(CluedInError, match="verify_tls"):
                load_from(simulator, verify_tls=str(tmp_path / name))

    @pytest.mark.filterwarnings("ignore:Unverified HTTPS")
    def test_false_turns_the_check_off_with_a_warning(self, simulator, caplog):
        assert len(load_from(simulator, verify_tls=False)) == 5
        assert "verify_tls is false" in caplog.text
