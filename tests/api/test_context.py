import json

import cluedin
import pytest

from cluedin_steward.api.context_file import read_settings
from cluedin_steward.errors import InputError

LOGIN = {
    "org_name": "acme",
    "domain": "cluedin.example",
    "user_email": "a@b.example",
    "user_password": "Sécret",
}


def test_urls_follow_the_sdk():
    settings, sdk = read_settings(LOGIN), cluedin.Context.from_dict(LOGIN)
    assert (settings.auth_url, settings.api_url, settings.graphql_url) == (
        sdk.auth_url,
        sdk.api_url,
        sdk.gql_api_url,
    )
    assert read_settings(sdk) == settings


def test_a_trailing_slash_is_dropped():
    settings = read_settings({"org_url": "https://acme.cluedin.example/", "access_token": "t"})
    assert settings.graphql_url == "https://acme.cluedin.example/api/api/graphql"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_the_file_is_read_as_windows_saves_it(tmp_path, monkeypatch, encoding):
    path = tmp_path / "context.json"
    path.write_bytes(json.dumps(LOGIN, ensure_ascii=False, indent=1).replace("\n", "\r\n").encode(encoding))
    monkeypatch.setenv("CLUEDIN_CONTEXT", str(path))
    assert read_settings() == read_settings(LOGIN)


@pytest.mark.parametrize("value", [True, "true", "TRUE", None, 1, "yes", ""])
def test_tls_checking_stays_on(value):
    assert read_settings(LOGIN | {"verify_tls": value}).verify_tls is True


@pytest.mark.parametrize("value", [False, "false", "False"])
def test_only_false_turns_tls_checking_off(value):
    assert read_settings(LOGIN | {"verify_tls": value}).verify_tls is False


def test_a_ca_file_that_the_sdk_turned_into_false_does_not_turn_checking_off():
    assert read_settings(cluedin.Context.from_dict(LOGIN | {"verify_tls": "ca.pem"})).verify_tls is True


def test_a_ca_file_is_relative_to_the_context_file(tmp_path):
    (tmp_path / "ca.pem").touch()
    (tmp_path / "context.json").write_text(json.dumps(LOGIN | {"verify_tls": "ca.pem"}))
    assert read_settings(tmp_path / "context.json").verify_tls == str(tmp_path / "ca.pem")


@pytest.mark.parametrize(
    ("context", "says"),
    [
        (None, "CLUEDIN_CONTEXT is not set"),
        ("nowhere.json", "does not exist"),
        (json.dumps(LOGIN), "not the file's content"),
        ({}, "no address"),
        (cluedin.Context.from_dict({"access_token": None}), "no address"),
        ({"org_url": "https://acme.example"}, "no login"),
        ({"org_url": "https://acme.example", "user_email": "a", "password": "Sécret"}, "'user_password'?"),
        (LOGIN | {"org_url": "acme.example"}, "not a plain URL"),
        (LOGIN | {"domain": "https://cluedin.example"}, "not a plain URL"),
        (LOGIN | {"org_url": "https://a:Sécret@acme.example"}, "not a plain URL"),
        (LOGIN | {"access_token": "Sécret\nmore"}, "access_token"),
        (LOGIN | {"user_password": 1234}, "must be text"),
        (LOGIN | {"verify_tls": "no"}, "true, false or the path"),
        (LOGIN | {"verify_tls": 0}, "true, false or the path"),
        (42, "a dict"),
    ],
)
def test_a_wrong_context_is_explained_without_its_secrets(context, says):
    with pytest.raises(InputError) as error:
        read_settings(context)
    assert says in str(error.value)
    assert "cret" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "says"), [('{\n"user_password": "Secret",\n}', "not valid JSON"), ("[]", "object")]
)
def test_a_broken_file_is_explained_without_its_content(tmp_path, text, says):
    (tmp_path / "context.json").write_text(text)
    with pytest.raises(InputError, match=says) as error:
        read_settings(tmp_path / "context.json")
    assert "Secret" not in str(error.value)


def test_settings_show_no_secret():
    assert "cret" not in repr(read_settings(LOGIN | {"access_token": "Bearer secret"}))


def test_the_timeout_comes_from_a_variable(monkeypatch):
    variable = "STEWARD_TIMEOUT_SECONDS"
    monkeypatch.setenv(variable, "120")
    assert (read_settings(LOGIN).timeout, read_settings(LOGIN).write_timeout) == (120, 1200)
    monkeypatch.setenv(variable, "soon")
    with pytest.raises(InputError, match=f"{variable} must be a number of seconds"):
        read_settings(LOGIN)
