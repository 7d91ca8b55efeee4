# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make -C examples/chat
PYTHON ?= python3
# bf16, int8 or int4. After changing it or the flags, run `make clean`.
WIDTH ?= bf16
EXPORT_FLAGS ?=
KILN_FLAGS ?=
KILN := $(shell pkg-config --variable=prefix kiln)/bin/kiln
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
FUNCTIONS := decode prefill_short prefill

.PHONY: clean
.DELETE_ON_ERROR:
chat: $(addprefix $(HERE),main.c decoder.c sampler.c tokeniser.c) vocabulary.o llama.o
	$(CC) -O2 -I. $^ $(shell pkg-config --cflags --libs kiln) -o $@

llama.o: decode.mlir
	$(KILN) compile --cpp_class=Llama --target_cpu=native --weights=model/model.safetensors \
	    $(if $(filter-out bf16,$(WIDTH)),--weight_type=$(WIDTH) --compute_type=int8) $(KILN_FLAGS) \
	    $(foreach name,$(FUNCTIONS),--function=$(name):$(name).mlir) \
	    --out_header=llama.h --out_function_object=$@ --out_weights=llama.weights

vocabulary.o: decode.mlir
	$(CC) -I$(HERE) -c vocabulary.c -o $@

# It also writes the other functions and vocabulary.c.
decode.mlir: $(HERE)export.py $(HERE)vocabulary.py
	$(PYTHON) $< $(EXPORT_FLAGS)

clean:
	rm -f chat model llama.h llama.o llama.weights out_helper.o vocabulary.c vocabulary.o \
	    $(FUNCTIONS:=.mlir)
