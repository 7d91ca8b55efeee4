// Valid inputs for each fuzz target, from the other tests' files.
#ifndef KILN_TESTS_FUZZ_SEEDS_H_
#define KILN_TESTS_FUZZ_SEEDS_H_

#include <string>
#include <vector>

std::vector<std::string> TextProtoSeeds();
std::vector<std::string> BinaryProtoSeeds();
std::vector<std::string> CheckpointSeeds();
std::vector<std::string> HloSeeds();
std::vector<std::string> StableHloSeeds();
std::vector<std::string> BytecodeSeeds();
std::vector<std::string> JaxExportSeeds();
std::vector<std::string> OnnxSeeds();
std::vector<std::string> TfliteSeeds();
std::vector<std::string> NpySeeds();
std::vector<std::string> WeightSeeds();
std::vector<std::string> ProfileSeeds();
std::vector<std::string> TensorFlowSeeds();

// The tensors that the checkpoints hold, among other names.
const std::vector<std::string> &CheckpointKeys();

#endif
