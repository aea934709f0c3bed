# Needs protoc, protoc-gen-go and protoc-gen-go-grpc. `make debian` uses Debian's Go libraries, not modules.
PROTO ?= ../../proto
LIBRARIES ?= /usr/share/gocode
FILES := $(patsubst $(PROTO)/%,%,$(wildcard $(PROTO)/topolink/rpc/v1/*.proto))
HERE := $(foreach file,$(FILES),'--go_opt=M$(file)=./;main' '--go-grpc_opt=M$(file)=./;main')

.PHONY: modules debian stubs
modules: stubs
	go mod tidy
	go build -o topolink-send

debian: stubs
	GO111MODULE=off GOPATH=$(LIBRARIES) go build -gcflags=-lang=go1.26 -o topolink-send

stubs:
	@protoc -I $(PROTO) --go_out=. --go-grpc_out=. $(HERE) $(FILES)
