# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make -C examples/speech
IDS ?= sentence.txt
# The bounds. A frame is 256 samples. After changing one, run `make clean`.
PHONEMES ?= 256
FRAMES ?= 1024
KILN := $(shell pkg-config --variable=prefix kiln)/bin/kiln
VOICES := https://huggingface.co/rhasspy/piper-voices/resolve/main

.PHONY: run clean
.DELETE_ON_ERROR:
run: speak
	./speak speech.wav < "$(IDS)"

speak: main.c voice.o
	$(CC) -O2 -I. $^ $(shell pkg-config --cflags --libs kiln) -lm -o $@

# The voice predicts how many frames it speaks for, and /Range_output_0 counts them.
voice.o: voice.onnx
	$(KILN) compile --graph=$< --cpp_class=Voice --target_cpu=native \
	    --dim=phonemes:..$(PHONEMES) --bound=/Range_output_0:$(FRAMES) \
	    --out_header=voice.h --out_function_object=$@

voice.onnx:
	curl --fail --location --output $@ $(VOICES)/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx

clean:
	rm -f speak voice.h voice.o speech.wav
