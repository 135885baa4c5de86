#pragma once

#include <cstdint>

// The field numbers of pprof's profile.proto.
namespace tracelode::pprof {

enum ProfileField : uint32_t {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kStringTable = 6,
  kTimeNanos = 9,
  kDurationNanos = 10,
  kPeriodType = 11,
  kComment = 13,
  kDefaultSampleType = 14,
  kLastProfileField = 15,
};

// Of a mapping, a location or a function.
constexpr uint32_t kId = 1;

enum ValueTypeField : uint32_t { kTypeName = 1, kTypeUnit = 2 };
enum SampleField : uint32_t { kSampleLocations = 1, kSampleValues = 2, kSampleLabel = 3 };
enum LabelField : uint32_t { kLabelKey = 1, kLabelText = 2 };
enum MappingField : uint32_t {
  kMappingStart = 2,
  kMappingLimit = 3,
  kMappingFileOffset = 4,
  kMappingFile = 5,
  kMappingBuildId = 6,
  kHasFunctions = 7,
  kHasFileNames = 8,
  kHasLines = 9,
  kHasInlineFrames = 10,
};
enum LocationField : uint32_t { kLocationMapping = 2, kLocationAddress = 3, kLocationLine = 4 };
enum LineField : uint32_t { kLineFunction = 1, kLineNumber = 2 };
enum FunctionField : uint32_t {
  kFunctionName = 2,
  kFunctionSymbol = 3,
  kFunctionFile = 4,
  kFunctionFirstLine = 5,
};

}  // namespace tracelode::pprof
