// The commands, apart from the parsing of their arguments. Each returns its exit code, or throws
// UsageError (exit 2) or Error (exit 1).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "orchestrator/cli/command_line.h"
#include "orchestrator/deliveries/file_choice.h"

namespace millrace {

// What every command is told. An empty string is an option that was not given.
struct Invocation : Surroundings {
  std::string home;
  bool json = false;
  bool quiet = false;
};

struct PgpArguments {
  std::vector<std::string> keys;
  std::string password_file;
  std::vector<std::string> signers;
  std::vector<std::string> unsigned_names;
};

struct RunArguments {
  std::vector<std::string> files;
  std::vector<std::string> parameters;  // NAME=VALUE
  std::string parameter_file;
  bool watch = false;
  std::string step;  // to preview
  std::int64_t rows = 20;
  bool full_load = false;
  bool dry_run = false;
  std::string settle;
  PgpArguments pgp;
};
int run_command(const RunArguments& arguments, const Invocation& invocation);
int validate_command(const RunArguments& arguments, const Invocation& invocation);
int preview_command(const RunArguments& arguments, const Invocation& invocation);
int migrate_command(const RunArguments& arguments, const Invocation& invocation);

struct TestArguments {
  std::string junit;
  std::string server;
  bool update = false;
};
int test_command(const RunArguments& arguments, const TestArguments& test,
                 const Invocation& invocation);

struct CursorArguments {
  std::string action;
  std::string table;
  std::string value;
};
int cursor_command(const RunArguments& arguments, const CursorArguments& cursor,
                   const Invocation& invocation);

// Prints the layout of the database that the first file names, unless there is a file to apply.
int layout_command(const RunArguments& arguments, const std::string& file_to_apply,
                   const Invocation& invocation);

int probe_command(const RunArguments& arguments, const Invocation& invocation);
struct ExportArguments {
  std::string to;
  std::vector<std::string> tables;
  std::vector<std::string> as_text;
  std::string duckdb;
};
// The first file of `source` names the database.
int export_command(const RunArguments& source, const ExportArguments& arguments,
                   const Invocation& invocation);

// How to read documents, for the commands that have no workflow to say so.
struct ReadArguments {
  std::string encoding;
  std::vector<std::string> schemas;
  std::string root;
  std::string dtd;
  std::vector<std::string> members;
  std::int64_t max_expansion = 0;
  // For CSV. read_arguments.h has the list of these options.
  std::string delimiter;
  std::string quote;
  std::string escape;
  std::string header;
  std::string header_line;
  std::string skip_rows;
  std::string footer_rows;
  std::string short_rows;
  std::string total_row;
  std::string second_table;
  std::string decimal_mark;
  std::string thousands_mark;
  std::string date_format;
  std::vector<std::string> nulls;
  // For workbooks, which also have most of those.
  std::vector<std::string> sheets;
  std::string merged_numbers;
};

struct LoadArguments {
  std::string staging;
  std::string into;
  std::string archive;
  std::string quarantine;
  std::vector<std::string> match;
  std::string settle;
  std::string drift = "evolve";
  std::string layout;
  std::string duplicates = "name";
  std::string redelivery;
  std::string marker;
  std::string ssh_key;
  std::string known_hosts;
  std::string s3_endpoint;
  PgpArguments pgp;
  bool strict = false;
  ReadArguments read;
  bool recursive = false;
  bool keep = false;
  bool dry_run = false;
  bool watch = false;
  // For the commands that may get a workflow instead: an option that only a staging folder takes.
  std::string given_option;
};
int load_command(const LoadArguments& arguments, const Invocation& invocation);

// The first file is a workflow; or with `load.into`, the staging folder of a `millrace load`.
int mend_command(const RunArguments& arguments, const LoadArguments& load, const FileChoice& choice,
                 const Invocation& invocation);
int verify_command(const RunArguments& arguments, const LoadArguments& load,
                   const Invocation& invocation);

struct DaemonArguments {
  std::string folder;
  std::string socket;
  std::string group;
  std::int64_t most_runs = 0;
  std::string keep_history;
  std::string listen;
  std::string certificate;
  std::string key;
  bool behind_proxy = false;
  bool read_only = false;  // for `link`
};
int daemon_command(const DaemonArguments& arguments, const Invocation& invocation);
int link_command(const DaemonArguments& arguments, const Invocation& invocation);

struct InitArguments {
  std::vector<std::string> samples;
  std::vector<std::string> match;
  ReadArguments read;
  PgpArguments pgp;
};
int init_command(const InitArguments& arguments, const Invocation& invocation);

struct ImportArguments {
  std::vector<std::string> exports;
  std::string folder;
  std::vector<std::string> connections;  // NAME=DB
  std::string source_dir;
  std::string target_dir;
  std::string line_end;
};
int import_command(const ImportArguments& arguments, const Invocation& invocation);

struct HistoryArguments {
  std::string workflow;
  std::int64_t run = 0;
  std::string name;
  std::int64_t limit = 20;
  RunArguments ledger;
  std::int64_t file_id = 0;
  bool quarantined = false;
};
int runs_command(const HistoryArguments& arguments, const Invocation& invocation);
int files_command(const HistoryArguments& arguments, const Invocation& invocation);

struct EvalArguments {
  std::string expression;
  std::string dialect = "millrace";
  std::vector<std::string> parameters;  // NAME=VALUE
};
int eval_command(const EvalArguments& arguments, const Invocation& invocation);
// Moves an expression of `eval` that starts with a minus sign behind `--`, where it is no option.
std::vector<std::string> with_expression_last(std::vector<std::string> arguments);

int schema_command(bool markdown, const Invocation& invocation);

}  // namespace millrace
