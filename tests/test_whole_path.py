"""From articles to a review over HTTP, on tiny models."""

import json
import re


def test_training_lowers_the_loss(built):
    first, last = re.search(r"loss ([\d.]+) to ([\d.]+)", built.require("summarizer")["summary"]).groups()
    assert float(last) < float(first)


def test_a_review_cites_the_works_of_its_topic(built, litstack):
    _, output, _ = litstack(
        "review", "bed nets reduce malaria transmission", "-w", built.uri, "--format", "json"
    )
    review = json.loads(output)
    statement = review["sections"][0]["statements"][0]
    assert statement["text"].startswith("Insecticide treated bed nets")
    assert statement["works"] == ["pmid:201"]
    assert review["references"][0]["title"] == "Bed nets"


def test_generated_text_is_marked_as_unverified(built, litstack):
    _, output, _ = litstack("review", "malaria parasites", "-w", built.uri, "--mode", "generated")
    assert "unverified model output" in output.lower()


def test_the_service_answers_with_a_review(service):
    response = service.post("/v1/review", json={"sketch": "dopamine neurons signal reward", "mode": "cited"})
    assert response.json()["sections"][0]["statements"][0]["works"] == ["pmid:301"]
