"""The JSON that goes in and out, which is also what the OpenAPI docs show."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema

from whichtool import LLMCall, Status, WordMatch
from whichtool._decision import Stage

MAX_BATCH = 1000

_Request = Annotated[
    str | Annotated[list[dict[str, Any] | str], Field(fail_fast=True)],
    # One message for a wrong type, in place of one for each member of the union.
    GetPydanticSchema(
        lambda source, make: {
            **make(source),
            "custom_error_type": "request_type",
            "custom_error_message": "Input should be text or a list of chat messages",
        }
    ),
    Field(description="Text, or a conversation as messages in any provider's shape."),
]


class Options(BaseModel):
    # A misspelt "among" that was passed over would offer tools that the caller meant to withhold.
    model_config = ConfigDict(strict=True, extra="forbid")

    k: int | None = Field(None, ge=1, le=1_000_000, description="The most tools to shortlist.")
    among: Annotated[list[str], Field(fail_fast=True)] | None = Field(
        None, description="Route as if these were the only tools."
    )


class RouteBody(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"request": "Is it raining?"}]})

    request: _Request


class BatchBody(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"requests": ["Is it raining?"]}]})

    requests: list[_Request] = Field(max_length=MAX_BATCH)


class Page(BaseModel):
    offset: int = Field(0, ge=0, description="How many tools to skip.")
    limit: int | None = Field(None, ge=0, description="The most tools to list. By default, all.")


class Shortlisted(BaseModel):
    tool: str
    probability: float = Field(description="The chance that this is one of the right tools.")


class Decision(BaseModel):
    status: Status
    tool: str | None = Field(description="The selected tool; null if unsure or if none fits.")
    probability: float = Field(description="The best candidate's.")
    shortlist: list[Shortlisted] = Field(description="What to show a model, best first.")
    stage: Stage
    reason: str = Field(description="One sentence for a person.")
    llm: LLMCall | None = Field(None, description="Present if the LLM was asked.")


class Decisions(BaseModel):
    decisions: list[Decision]


class Candidate(Shortlisted):
    threshold: float = Field(description="The probability at which it would be selected.")
    description: str
    destructive: bool
    matches: list[WordMatch]


class Explained(BaseModel):
    decision: Decision
    candidates: list[Candidate]


class Tool(BaseModel):
    name: str
    description: str
    parameters: dict[str, Any]
    examples: list[str]
    server: str | None
    destructive: bool


class Tools(BaseModel):
    total: int = Field(description="The size of the whole catalog.")
    tools: list[Tool]


class Health(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ready"]
    stale: bool = Field(description="The files on disk are broken, so an older router answers.")


class Failure(BaseModel):
    detail: str = Field(description="What is wrong, and how to mend it.")
