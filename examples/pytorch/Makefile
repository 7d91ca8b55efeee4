# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make -C examples/pytorch
PYTHON ?= python3
IMAGE ?= cat.ppm
KILN := $(shell pkg-config --variable=prefix kiln)/bin/kiln

.PHONY: run
run: classify
	./classify "$(IMAGE)" labels.txt

classify: main.c resnet50.o
	$(CC) -O2 -I. $^ $(shell pkg-config --cflags --libs kiln) -o $@

resnet50.o: resnet50.onnx
	$(KILN) compile --graph=$< --cpp_class=ResNet50 --target_cpu=native \
	    --out_header=resnet50.h --out_function_object=$@

resnet50.onnx: export.py
	$(PYTHON) export.py
