#ifndef KILN_TESTS_CLI_NPY_FILE_H_
#define KILN_TESTS_CLI_NPY_FILE_H_

#include <string>
#include <vector>

inline std::string Npy(const std::string &shape, const std::vector<float> &values,
                       const std::string &type = "<f4", const std::string &column_major = "False") {
  const std::string header = "{'descr': '" + type + "', 'fortran_order': " + column_major +
                             ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(float));
}

#endif
