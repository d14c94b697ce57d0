import asyncio
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from integrations.provider_rules import check_chat
from integrations.scripted_model import OFFICE_ANSWERS, OFFICE_SCRIPT, Call, Search

from whichtool.integrations.openai import ToolFilter

openai = pytest.importorskip("openai")

THANKS = [{"role": "user", "content": "Thanks, that is all!"}]
WEATHER = [{"role": "user", "content": "What is the weather forecast for Oslo?"}]


@pytest.fixture(scope="module")
def tools(example_tools):
    return [tool.to("openai") for tool in example_tools]


def named(name):
    return {"type": "function", "function": {"name": name}}


def test_the_example_sends_few_tools_and_keeps_those_used(scripted, run_example):
    model = scripted(*(step for step in OFFICE_SCRIPT if not isinstance(step, Search)))
    assert run_example("openai_chat.py") == OFFICE_ANSWERS
    assert model.visible[0] == model.visible[1]
    assert "get_weather" in model.visible[-1]
    assert not any("delete_file" in names for names in model.visible)


def test_the_manual(scripted, run_docs, tools):
    model = scripted("Rain")
    run_docs("completions.create", client=openai.OpenAI(), tools=tools, messages=WEATHER)
    assert "get_weather" in model.visible[0] and len(model.visible[0]) < len(tools) / 2


def test_no_match_sends_no_tools_and_no_settings_that_need_them(tools):
    request = ToolFilter().prepare(
        model="gpt", messages=THANKS, tools=tools, tool_choice="auto", parallel_tool_calls=False
    )
    assert request == {"model": "gpt", "messages": THANKS}


def test_a_model_that_must_call_gets_a_few_harmless_tools(tools):
    few = [tool for tool in tools if tool["function"]["name"].endswith("_file")]
    request = ToolFilter().prepare(messages=THANKS, tools=few, tool_choice="required")
    assert check_chat(request) == {"read_file", "write_file"}
    request = ToolFilter().prepare(messages=THANKS, tools=tools, tool_choice="required")
    assert 1 <= len(request["tools"]) <= 3


def test_builtins_pinned_and_chosen_tools_are_kept(tools):
    builtin, custom = {"type": "web_search"}, {"type": "custom", "custom": {"name": "sql"}}
    request = ToolFilter(always=["get_time", "not_offered"]).prepare(
        messages=THANKS, tools=[builtin, *tools, custom], tool_choice=custom
    )
    assert request["tools"][0] is builtin
    assert check_chat(request) == {"get_time", "sql"}


def test_a_call_to_a_tool_that_was_left_out_is_refused(scripted, tools):
    scripted(Call("delete_file", {}, blind=True), Call("get_weather", {}))
    only_needed = ToolFilter()
    request = only_needed.prepare(model="gpt", messages=WEATHER, tools=tools)
    create = openai.OpenAI().chat.completions.create
    hidden, offered = (create(**request).choices[0].message.tool_calls[0] for _ in range(2))
    assert "No tool named 'delete_file'" in only_needed.answer(hidden, request)["content"]
    assert only_needed.answer(offered, request) is None


@pytest.mark.parametrize("nothing", [None, [], openai.omit])
def test_a_request_without_tools_passes(nothing):
    assert ToolFilter().prepare(messages=iter(WEATHER), tools=nothing) == {"messages": WEATHER}


def test_a_tool_edited_in_place_is_ranked_anew(tools):
    tools, only_needed = [*deepcopy(tools), named("x17")], ToolFilter(k=1)
    messages = [{"role": "user", "content": "Order a pizza for delivery"}]
    assert "x17" not in check_chat(only_needed.prepare(messages=messages, tools=tools))
    tools[-1]["function"]["description"] = "Order a pizza for delivery."
    assert check_chat(only_needed.prepare(messages=messages, tools=tools)) == {"x17"}


SHARED_FILTER = ToolFilter(k=3)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.data())
def test_any_request_stays_valid_and_keeps_the_callers_objects_in_order(tools, data):
    offered = data.draw(st.lists(st.sampled_from(tools), min_size=1, unique_by=id))
    some = st.sampled_from([named(tool["function"]["name"]) for tool in offered])
    allow_list = st.lists(some, min_size=1, max_size=3).map(
        lambda ts: {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": ts}}
    )
    choice = data.draw(st.sampled_from(["auto", "none", "required"]) | some | allow_list)
    used = data.draw(some | st.just(named("long_gone")))
    messages = [
        {"role": "assistant", "tool_calls": [used | {"id": "1"}]},
        {"role": "tool", "tool_call_id": "1", "content": "done"},
        {"role": "user", "content": data.draw(st.text(max_size=20) | st.just("Email Kim"))},
    ]
    request = {"messages": messages, "tools": offered, "tool_choice": choice}
    prepared = SHARED_FILTER.prepare(**request)
    assert asyncio.run(SHARED_FILTER.aprepare(**request)) == prepared
    names, kept = check_chat(prepared), list(map(id, prepared.get("tools", ())))
    assert kept == [id(tool) for tool in offered if id(tool) in kept]
    assert used["function"]["name"] in names | {"long_gone"}
    assert len(kept) <= 3 + 1 + 3
    assert choice in ("auto", "none") or prepared["tool_choice"] == choice
