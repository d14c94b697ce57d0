PYTHON ?= python3

.PHONY: demo test test-all lint

demo: .venv/.base
	.venv/bin/whichtool route --tools examples/tools.yaml < examples/demo.txt

test: .venv/.test
	.venv/bin/pytest -m "not heavy"

# Everything, with torch, Ray and the agent frameworks. Needs Node, git and chromium on PATH.
test-all: .venv-all/.all tests/gateway/node_modules
	.venv-all/bin/pytest

lint: .venv-all/.all
	.venv-all/bin/ruff check
	.venv-all/bin/ruff format --check
	.venv-all/bin/mypy

.venv/bin/pip .venv-all/bin/pip:
	$(PYTHON) -m venv $(@:/bin/pip=)
	$(@D)/python -m pip install --quiet --upgrade "pip>=25.1"

.venv/.base: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/.test: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable ".[anthropic,mcp,openai,service]" --group test
	touch $@

.venv-all/.all: pyproject.toml | .venv-all/bin/pip
	.venv-all/bin/pip install --quiet --group test-all --group lint \
		--editable ".[anthropic,fastmcp,langchain,mcp,openai,pydantic-ai,ray,service,tune]"
	touch $@

tests/gateway/node_modules: tests/gateway/package.json
	npm install --prefix tests/gateway --no-package-lock --ignore-scripts --no-audit --no-fund
	touch $@
