PYTHON ?= python3
BIN := .venv/bin
# The trainer's tests need torch. This build is the one they were checked with.
TORCH := torch==2.13.0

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

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/serving: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/developing: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q $(TORCH) -e '.[dev]'
	touch $@
