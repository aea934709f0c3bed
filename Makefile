BIN := .venv/bin
UV := $(or $(shell command -v uv),.uv/bin/uv)

.PHONY: run test lint proto

run: .venv/serving
	$(BIN)/topolink up

test: .venv/developing
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

proto: .venv/developing
	$(BIN)/python -m grpc_tools.protoc -I proto --python_out=. --pyi_out=. proto/topolink/rpc/v1/*.proto
	$(BIN)/python -m grpc_tools.protoc -I proto --grpc_python_out=. $$(grep -l '^service' proto/topolink/rpc/v1/*.proto)

# Any Python can install uv. It runs outside this folder, where pyenv would insist on .python-version.
.uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.uv"
	.uv/bin/pip install -q --disable-pip-version-check uv

# uv finds or fetches the Python of .python-version.
.venv/created: .python-version | $(UV)
	$(UV) venv -q --clear .venv
	touch $@

.venv/serving: pyproject.toml .venv/created | $(UV)
	$(UV) pip install -q --python .venv -e .
	touch $@

.venv/developing: pyproject.toml .venv/created | $(UV)
	$(UV) pip install -q --python .venv -e '.[dev]'
	touch $@
