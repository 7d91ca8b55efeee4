#include "compiler/import/tensorflow/output_type.h"

#include <stdio.h>
#include <string.h>

#include "compiler/import/tensorflow/tensor.h"

// A rule has one word for each output, and its last word serves all further ones. A word lists
// alternatives, of which the first that the node has counts: "out_idx|DT_INT32". An attribute that
// is a list of types serves as many outputs.
typedef struct Rule {
  const char *outputs;
  const char *ops;
} Rule;

// For the supported ops that `rules` does not name.
static const char usual_rule[] = "dtype|out_type|output_type|Tout|Tparams|T";
// For unsupported ones, only attributes that can hardly mean anything else.
static const char cautious_rule[] = "out_type|output_types|component_types|dtypes|dtype";

static const Rule rules[] = {
    {"DstT", "Cast"},
    {"preferred_element_type", "XlaConvV2 XlaDotV2"},
    {"input_types", "XlaVariadicSort"},
    {"DT_BOOL",
     "All Any ApproximateEqual Equal Greater GreaterEqual InTopK InTopKV2 IsFinite IsInf IsNan "
     "IsVariableInitialized Less LessEqual LogicalAnd LogicalNot LogicalOr LoopCond NotEqual "
     "OptionalHasValue RegexFullMatch StaticRegexFullMatch ToBool VarIsInitializedOp"},
    {"DT_FLOAT",
     "AudioSpectrogram CropAndResize FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient "
     "FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannel "
     "FakeQuantWithMinMaxVarsPerChannelGradient Mfcc RequantizationRange ResizeArea ResizeBicubic "
     "ResizeBilinear "
     "ScaleAndTranslate SparseMatMul TensorArrayScatterV3 TensorArraySplitV3 TensorArrayWriteV3"},
    {"DT_FLOAT DT_INT32", "DecodeWav"},
    {"DT_FLOAT DT_FLOAT DT_FLOAT DT_INT32", "CombinedNonMaxSuppression"},
    {"DT_INT32",
     "Bucketize DeviceIndex NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 "
     "NonMaxSuppressionV4 "
     "Rank StatelessRandomGetAlg StringLength TensorArraySizeV3 TensorListLength"},
    {"DT_INT32 T|DT_FLOAT DT_INT32", "NonMaxSuppressionV5"},
    {"DT_INT64",
     "LookupTableSize LookupTableSizeV2 RngReadAndSkip StringToHashBucket StringToHashBucketFast "
     "StringToHashBucketStrong Where"},
    {"DT_RESOURCE", "HashTableV2 StackV2 VarHandleOp _XlaAotOnlyVarHandleOp"},
    {"DT_RESOURCE DT_FLOAT", "TensorArrayGradV3 TensorArrayV3"},
    {"DT_STRING", "HashTable ReadFile"},
    {"DT_UINT64", "StatelessRandomGetKeyCounter"},
    {"DT_UINT64 dtype|DT_UINT64", "XlaRngBitGenerator"},
    {"DT_UINT64 DT_UINT64 DT_INT32", "StatelessRandomGetKeyCounterAlg"},
    {"DT_UINT8", "DecodeAndCropJpeg DecodeBmp DecodeGif DecodeJpeg PopulationCount"},
    {"DT_VARIANT",
     "EmptyTensorList OptionalFromValue OptionalNone TensorListFromTensor TensorListPushBack "
     "TensorListReserve TensorListResize TensorListScatter TensorListScatterIntoExistingList "
     "TensorListScatterV2 TensorListSetItem TensorListSplit"},
    {"DT_VARIANT element_dtype", "TensorListPopBack"},
    {"dtype DT_INT64", "TensorArrayConcatV3"},
    {"dtype|DT_FLOAT",
     "StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatelessRandomNormal "
     "StatelessRandomNormalV2 StatelessRandomUniform StatelessRandomUniformV2 "
     "StatelessTruncatedNormal StatelessTruncatedNormalV2"},
    {"dtype|DT_INT32", "HistogramFixedWidth"},
    {"dtype|DT_INT64", "StatefulUniformInt"},
    {"dtype|DT_UINT64",
     "StatefulUniformFullInt StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2"},
    {"dtype|DT_UINT8", "DecodeImage DecodePng"},
    {"elem_type", "StackPopV2"},
    {"element_dtype", "TensorListGather TensorListGetItem TensorListStack"},
    {"element_dtype DT_INT64", "TensorListConcat TensorListConcatV2"},
    {"OUT_TYPE", "DecodeCSV"},
    {"out_type|DT_FLOAT", "StringToNumber"},
    {"out_type|DT_INT32", "LowerBound Shape ShapeN Size UpperBound VariableShape"},
    {"output_dtype|DT_INT64", "Multinomial StatelessMultinomial"},
    {"output_types", "OptionalGetValue"},
    {"output_type|DT_INT64", "ArgMax ArgMin"},
    {"out_type DT_FLOAT", "QuantizeDownAndShrinkRange QuantizedBiasAdd Requantize"},
    {"out_type|DT_QINT32 DT_FLOAT", "QuantizedConv2D"},
    {"out_type|DT_QUINT8 DT_FLOAT", "QuantizedRelu QuantizedRelu6"},
    {"shape_type", "TensorListElementShape"},
    {"shape_type|DT_INT32", "ConcatOffset"},
    {"T DT_FLOAT", "QuantizeV2 QuantizedAvgPool QuantizedMaxPool QuantizedReshape"},
    {"T DT_INT32", "ApproxTopK Merge RefMerge TopK"},
    {"T index_type|DT_INT32", "TopKV2"},
    {"T out_idx|DT_INT32", "ListDiff Unique UniqueV2 UniqueWithCounts UniqueWithCountsV2"},
    {"T output_idx_type|DT_INT32", "Lu"},
    {"T Targmax|DT_INT64", "MaxPoolWithArgmax"},
    {"T U",
     "FusedBatchNormGradV2 FusedBatchNormGradV3 FusedBatchNormV2 FusedBatchNormV3 "
     "_FusedBatchNormEx"},
    {"Tcomplex|DT_COMPLEX64", "FFT FFT2D FFT3D IFFT IFFT2D IFFT3D RFFT RFFT2D RFFT3D"},
    {"Tidx|DT_INT32", "Range UnravelIndex"},
    {"Tout", "EagerPyFunc PyFunc PyFuncStateless"},
    {"Tout|DT_COMPLEX64", "Complex"},
    {"Tout|DT_FLOAT", "Angle ComplexAbs Imag Real"},
    {"Toutput|DT_QINT32 DT_FLOAT", "QuantizedMatMul"},
    {"Treal|DT_FLOAT", "IRFFT IRFFT2D IRFFT3D"},
    {"Tsplits|DT_INT64 T|DT_INT32", "RaggedRange"},
    {"type", "Bitcast"},
    {"T|DT_COMPLEX64", "Conj"},
    {"T|DT_FLOAT",
     "AdjustContrastv2 AdjustHue AdjustSaturation DrawBoundingBoxes DrawBoundingBoxesV2 HSVToRGB "
     "LRN LRNGrad LeakyRelu LeakyReluGrad MaxPool MaxPool3DGrad MaxPoolGrad MaxPoolGradV2 "
     "MaxPoolV2 NextAfter RGBToHSV"},
    {"T|DT_INT32",
     "BroadcastArgs BroadcastGradientArgs DataFormatDimMap DataFormatVecPermute "
     "InvertPermutation"},
};

static bool lists_word(const char *words, const char *word) {
  size_t length = strlen(word);
  for (const char *at = words; length > 0 && (at = strstr(at, word)); at += length) {
    if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
  }
  return false;
}

static const char *rule_for(const TfNode *node) {
  for (int i = 0; i < COUNT_OF(rules); i++) {
    if (lists_word(rules[i].ops, node->def->op)) return rules[i].outputs;
  }
  return node->lowering ? usual_rule : cautious_rule;
}

// The types that one word of a rule gives.
typedef struct Types {
  Kiln__DataType single;
  const Kiln__AttrValue__ListValue *list;
} Types;

static Types types_of_word(const TfNode *node, const char *word) {
  for (;; word++) {
    char name[32];
    size_t length = strcspn(word, "| ");
    snprintf(name, sizeof name, "%.*s", (int)length, word);
    const ProtobufCEnumValue *fixed =
        protobuf_c_enum_descriptor_get_value_by_name(&kiln__data_type__descriptor, name);
    if (fixed) return (Types){.single = (Kiln__DataType)fixed->value};
    const Kiln__AttrValue *value = tf_node_attribute(node, name);
    if (value && value->value_case == KILN__ATTR_VALUE__VALUE_TYPE)
      return (Types){.single = value->type};
    if (value && value->value_case == KILN__ATTR_VALUE__VALUE_LIST)
      return (Types){.list = value->list};
    word += length;
    if (*word != '|') return (Types){.single = KILN__DATA_TYPE__DT_INVALID};
  }
}

static Kiln__DataType function_output_type(const TfNode *node, size_t output) {
  const Kiln__OpDef *signature = node->function->def->signature;
  if (output >= signature->n_output_arg) return KILN__DATA_TYPE__DT_INVALID;
  const Kiln__OpDef__ArgDef *argument = signature->output_arg[output];
  return argument->type ? argument->type : types_of_word(node, argument->type_attr).single;
}

Kiln__DataType tf_output_type(const TfNode *node, int output) {
  size_t position = (size_t)output;
  if (node->function) return tf_base_type(function_output_type(node, position));
  for (const char *word = rule_for(node);;) {
    Types types = types_of_word(node, word);
    const char *space = strchr(word, ' ');
    size_t count = types.list ? types.list->n_type : 1;
    if (types.list && position < count) return tf_base_type(types.list->type[position]);
    if (position < count || !space) return tf_base_type(types.single);
    position -= count;
    word = space + 1;
  }
}
