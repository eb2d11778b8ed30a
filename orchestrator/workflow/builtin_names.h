// The names that PowerCenter predefines, and those that we add.
#pragma once

#include <array>
#include <string_view>

#include "tasks/expression/value.h"

namespace millrace {

struct TypedName {
  std::string_view name;
  expression::Type type = expression::Type::text;
};

// $TASK.Field
inline constexpr auto kTaskFields = std::to_array<TypedName>({
    {"Status"},
    {"PrevTaskStatus"},
    {"StartTime", expression::Type::date},
    {"EndTime", expression::Type::date},
    {"ErrorCode", expression::Type::integer},
    {"ErrorMsg"},
    {"FirstErrorCode", expression::Type::integer},
    {"FirstErrorMsg"},
    {"SrcSuccessRows", expression::Type::integer},
    {"SrcFailedRows", expression::Type::integer},
    {"TgtSuccessRows", expression::Type::integer},
    {"TgtFailedRows", expression::Type::integer},
    {"TotalTransErrors", expression::Type::integer},
    {"FilesLoaded", expression::Type::integer},
    {"FilesQuarantined", expression::Type::integer},
    {"Condition", expression::Type::integer},
});

// $pass.field
inline constexpr auto kPassFields = std::to_array<TypedName>({
    {"list"},
    {"file"},
    {"name"},
    {"number", expression::Type::integer},
    {"count", expression::Type::integer},
});

inline constexpr auto kStatusWords = std::to_array<std::string_view>(
    {"ABORTED", "DISABLED", "FAILED", "NOTSTARTED", "STARTED", "STOPPED", "SUCCEEDED"});

struct ServiceFolder {
  std::string_view name;
  std::string_view below_root;
};

// A parameter file may set these.
inline constexpr auto kServiceFolders = std::to_array<ServiceFolder>({
    {"$PMSourceFileDir", "SrcFiles"},
    {"$PMTargetFileDir", "TgtFiles"},
    {"$PMLookupFileDir", "LkpFiles"},
    {"$PMBadFileDir", "BadFiles"},
    {"$PMCacheDir", "Cache"},
    {"$PMTempDir", "Temp"},
    {"$PMStorageDir", "Storage"},
    {"$PMExtProcDir", "ExtProc"},
    {"$PMSessionLogDir", "SessLogs"},
    {"$PMWorkflowLogDir", "WorkflowLogs"},
});

// It may not set these.
inline constexpr auto kRunFactNames = std::to_array<std::string_view>(
    {"$PMWorkflowName", "$PMFolderName", "$PMSessionName", "$PMMappingName", "$PMWorkflowRunId",
     "$PMWorkflowRunInstanceName", "$PMIntegrationServiceName", "$PMRepositoryServiceName"});

// These have a value only if it does.
inline constexpr auto kServiceSettings = std::to_array<std::string_view>(
    {"$PMSuccessEmailUser", "$PMFailureEmailUser", "$PMSessionLogFile", "$PMSessionLogCount",
     "$PMWorkflowLogCount", "$PMSessionErrorThreshold"});

}  // namespace millrace
