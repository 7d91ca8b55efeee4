#ifndef KILN_TESTS_CLI_SAFETENSORS_FILE_H_
#define KILN_TESTS_CLI_SAFETENSORS_FILE_H_

#include <cstdint>
#include <string>
#include <vector>

struct StoredTensor {
  std::string key, type, shape, data;
};

template <typename Element = float>
std::string BytesOf(const std::vector<Element> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(Element)};
}

inline std::string SafetensorsHeader(const std::string &json) {
  return BytesOf<uint64_t>({json.size()}) + json;
}

inline std::string Safetensors(const std::vector<StoredTensor> &tensors) {
  std::string json = R"({"__metadata__":{"format":"pt"})", data;
  for (const StoredTensor &tensor : tensors) {
    json += R"(,")" + tensor.key + R"(":{"dtype":")" + tensor.type + R"(","shape":[)" +
            tensor.shape + R"(],"data_offsets":[)" + std::to_string(data.size()) + "," +
            std::to_string(data.size() + tensor.data.size()) + "]}";
    data += tensor.data;
  }
  return SafetensorsHeader(json + "}") + data;
}

// x @ params['dense']['kernel'] + params['dense']['bias'], and weights for it.
inline const char *const kLayerModel = R"(
func.func @main(%bias: tensor<1x2xf32> loc("params['dense']['bias']"),
    %kernel: tensor<2x2xf32> loc("params['dense']['kernel']"),
    %x: tensor<1x2xf32> loc("x")) -> tensor<1x2xf32> {
  %0 = stablehlo.dot_general %x, %kernel, contracting_dims = [1] x [0]
      : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  %1 = stablehlo.add %0, %bias : tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
})";
inline StoredTensor LayerKernel(const std::string &key = "dense.kernel") {
  return {key, "F32", "2,2", BytesOf<float>({1, 2, 3, 4})};
}
inline StoredTensor LayerBias(const std::string &key = "dense.bias") {
  return {key, "F32", "1,2", BytesOf<float>({10, 20})};
}

#endif
