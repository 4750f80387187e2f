"""The routes and their refusals, with the real models in this process."""

import io
import zipfile

import pytest
import schemathesis
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings, strategies

from serve.answers import LibraryAnswers, TaggerAnswers
from serve.api import create_api
from serve.config import MAX_BODY_BYTES, digest
from serve.schemas import MAX_TEXT, SearchRequest, TagRequest
from stack.errors import LitstackError
from tests.library import article

CLAIM = "bed nets reduce malaria transmission"


def loaded(answers):
    answers.refresh()
    return answers


@pytest.fixture(scope="module")
def library(built):
    return loaded(LibraryAnswers(built))


@pytest.fixture(scope="module")
def tagger():
    return loaded(TaggerAnswers(None))


def api_of(library, tagger, token=None, open=False, running=1):
    def asker(answers):
        async def ask(request):
            (answer,) = answers.answer_all([request])
            if isinstance(answer, Exception):
                raise answer
            return answer

        return ask

    return create_api(
        asker(library), asker(tagger), lambda: {"summarizer": running, "tagger": 1}, token, open
    )


@pytest.fixture(scope="module")
def client(library, tagger):
    return TestClient(api_of(library, tagger), base_url="http://127.0.0.1")


def test_search_takes_the_command_lines_filters(client):
    def works(**filters):
        found = client.post("/v1/search", json={"text": CLAIM, **filters}).json()["works"]
        return [cited["work"]["id"] for cited in found]

    assert works()[0] == "pmid:201"
    assert "pmid:201" not in works(exclude=["pmid:201"])


def test_a_review_comes_as_a_file_in_another_format(client):
    response = client.post("/v1/review", json={"sketch": CLAIM, "format": "docx"})
    assert response.headers["content-disposition"] == 'attachment; filename="review.docx"'
    assert b"bed nets" in zipfile.ZipFile(io.BytesIO(response.content)).read("word/document.xml")


def test_clauses_are_tagged_as_they_are_given(client):
    clauses = ["To test whether Akt binds Bad,", "we mixed the two proteins."]
    tagged = client.post("/v1/tag", json={"clauses": [clauses]}).json()["clauses"]
    assert [(clause["text"], clause["label"]) for clause in tagged] == [
        (clauses[0], "goal"),
        (clauses[1], "method"),
    ]


def test_jats_keeps_its_letters_whatever_encoding_it_declares(client):
    xml = '<?xml version="1.0" encoding="ISO-8859-1"?>' + article(7, "rice").replace("Blast", "β-Blast")
    assert "β-Blast fungus" in client.post("/v1/tag", json={"jats": xml}).json()["text"]


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("review", {"sketch": " "}, "empty"),
        ("review", {"sketch": "x" * 30_000}, "at most 20000 characters"),
        ("review", {"sketch": CLAIM, "workspace": "/tmp"}, "workspace: Extra inputs"),
        ("search", {"text": CLAIM, "from_year": 2020, "to_year": 2010}, "is after"),
        ("tag", {}, "exactly one of"),
        ("tag", {"jats": "<article"}, "XML"),
        ("tag", {"clauses": [["x" * MAX_TEXT, "y"]]}, "over 500,000 characters"),
    ],
)
def test_a_wrong_request_gets_422_and_its_cause(client, route, body, cause):
    response = client.post(f"/v1/{route}", json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert len(response.content) < 500


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_gets_413(client, chunked):
    body = b" " * (MAX_BODY_BYTES + 1)
    assert client.post("/v1/tag", content=iter([body]) if chunked else body).status_code == 413


def test_a_token_guards_the_api_but_not_the_page_or_health(library, tagger):
    client = TestClient(api_of(library, tagger, token=digest("secret")), base_url="http://example.org")
    for header, status in [("", 401), ("Bearer wrong", 401), ("Basic secret", 401), ("Bearer secret", 200)]:
        assert client.get("/v1/library", headers={"Authorization": header}).status_code == status
    assert [client.get(path).status_code for path in ("/", "/healthz", "/docs")] == [200, 200, 200]


@pytest.mark.parametrize(("open", "status"), [(False, 403), (True, 200)])
def test_with_no_token_another_address_is_answered_only_on_request(library, tagger, open, status):
    client = TestClient(api_of(library, tagger, open=open), base_url="http://example.org")
    assert client.get("/v1/library").status_code == status
    assert client.get("/v1/library", headers={"Host": "localhost"}).status_code == status
    assert client.get("http://127.0.0.1/v1/library", headers={"Host": "example.org"}).status_code == status


def test_with_no_index_the_tagger_still_answers(tagger):
    client = TestClient(api_of(loaded(LibraryAnswers(None)), tagger), base_url="http://127.0.0.1")
    assert (
        client.post("/v1/tag", json={"text": "Cells were lysed."}).json()["clauses"][0]["label"] == "method"
    )
    refusal = client.post("/v1/review", json={"sketch": CLAIM})
    assert refusal.status_code == 409
    assert "litstack build" in refusal.json()["detail"]


def test_health_fails_while_a_model_has_no_replica(library, tagger):
    response = TestClient(api_of(library, tagger, running=0)).get("/healthz")
    assert (response.status_code, response.headers["retry-after"]) == (503, "2")
    assert "summarizer" in response.json()["detail"]


def test_a_bad_request_fails_alone_in_its_batch(library, tagger):
    before, bad, after = tagger.answer_all(
        [TagRequest(text="One."), TagRequest(jats="<"), TagRequest(text="Two.")]
    )
    assert isinstance(bad, LitstackError)
    assert (before.text, after.text) == ("One.", "Two.")
    bad, good = library.answer_all([SearchRequest(text=CLAIM, require=["?"]), SearchRequest(text=CLAIM)])
    assert isinstance(bad, LitstackError)
    assert good.works[0].work.id == "pmid:201"


@pytest.fixture(scope="module")
def openapi(library, tagger):
    return schemathesis.openapi.from_asgi("/openapi.json", api_of(library, tagger, open=True))


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
@pytest.mark.parametrize("route", ["/v1/review", "/v1/export", "/v1/search", "/v1/tag"])
@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(strategies.data())
def test_no_generated_request_gets_a_500(openapi, route, mode, data):
    case = data.draw(openapi[route]["POST"].as_strategy(generation_mode=mode))
    assert case.call().status_code < 500
