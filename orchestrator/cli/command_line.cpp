#include "orchestrator/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>

#include "orchestrator/cli/commands.h"
#include "orchestrator/cli/file_output.h"
#include "orchestrator/cli/read_arguments.h"
#include "orchestrator/cli/self_description.h"
#include "orchestrator/pmcmd/pmcmd.h"
#include "orchestrator/workflow/profiles.h"
#include "tasks/settings/dialect.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr const char* kDryRunHelp = "Show what would change, and touch nothing";

class CommandLine {
 public:
  explicit CommandLine(const Surroundings& surroundings) : invocation_{surroundings} {
    app_.set_version_flag("--version", "millrace " MILLRACE_VERSION);
    app_.footer(
        "Exit codes: 0 done; 1 failed, and running again carries on; 2 wrong usage;\n"
        "3 done, but files were quarantined, rows were rejected or mappings were refused.");
    app_.require_subcommand(0, 1);
    add_shared_options(app_);
    add_load();
    add_layout();
    add_export();
    add_probe();
    add_workflow_commands();
    add_test();
    add_import();
    add_mending_commands();
    add_daemon();
    add_history_commands();
    add_eval();
    add("manual", "Print the manual page", [this] { return print(manual_page(app_)); });
    add("completion", "Print the script for bash's completion",
        [this] { return print(bash_completion(app_)); });
  }

  int run(const std::vector<std::string>& arguments) {
    try {
      std::vector<std::string> reversed(arguments.rbegin(), arguments.rend());
      app_.parse(reversed);
    } catch (const CLI::ParseError& error) {
      if (app_.get_subcommands().empty() && !arguments.empty() && !arguments[0].starts_with('-')) {
        throw UsageError("error: there is no command " + in_quotes(arguments[0]) + "; " +
                         suggestion(arguments[0], names_));
      }
      return app_.exit(error, invocation_.out, invocation_.err) == 0 ? 0 : kWrongUsage;
    }
    if (chosen_) return chosen_();
    invocation_.err << app_.help();
    return kWrongUsage;
  }

 private:
  int print(const std::string& text) const {
    print_file(text, invocation_.out);
    return 0;
  }

  CLI::App& add(const std::string& name, const std::string& help, std::function<int()> action) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.callback([this, action = std::move(action)] { chosen_ = action; });
    add_shared_options(command);
    names_.push_back(name);
    return command;
  }

  void add_shared_options(CLI::App& command) {
    command.add_option("--home", invocation_.home, "Folder for history and logs")->type_name("DIR");
    // It holds for every workflow that this process reads, and for the commands that those run.
    command
        .add_option_function<std::string>(
            "--profile", [](const std::string& name) { setenv(kProfileVariable, name.c_str(), 1); },
            "Which of the workflow's `profiles` to use")
        ->type_name("NAME");
    command.add_flag("--json", invocation_.json, "Print the result as JSON");
    command.add_flag("-q,--quiet", invocation_.quiet, "Print only warnings and errors");
  }

  static void add_list(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                       const std::string& type, const std::string& help) {
    command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }

  static void add_read_options(CLI::App& command, ReadArguments& read) {
    command.add_option("--encoding", read.encoding, "The files' real encoding")->type_name("NAME");
    add_list(command, "--schema", read.schemas, "FILE",
             "XSD that validates and types XML; one for each namespace");
    command.add_option("--dtd", read.dtd, "DTD that declares the entities in XML")
        ->type_name("FILE");
    command
        .add_option("--root", read.root,
                    "The name of JSON's top table, or of one table for all CSV files and sheets")
        ->type_name("NAME");
    for (const CsvOption& option : csv_options()) {
      std::string& text = read.*option.text;
      if (option.value_name == nullptr) {
        command.add_flag_callback(
            option.name, [&text] { text = "false"; }, option.help);
      } else {
        command.add_option(option.name, text, option.help)->type_name(option.value_name);
      }
    }
    add_list(command, "--nulls", read.nulls, "TEXT", "A value in CSV or a sheet that is NULL");
    add_list(command, "--sheet", read.sheets, "NAME",
             "A sheet to read, or a pattern (all visible)");
    add_list(command, "--members", read.members, "GLOB", "Members to read in an archive");
    command
        .add_option("--max-expansion", read.max_expansion,
                    "How many times its own size a packed file may unpack to (200)")
        ->check(CLI::Range(1, 1'000'000'000).description(""));
  }

  // A password is no option, since other accounts can see a command line.
  static void add_pgp_options(CLI::App& command, PgpArguments& pgp) {
    add_list(command, "--pgp-key", pgp.keys, "FILE",
             "Our secret key, for .gpg, .pgp and .asc files");
    command
        .add_option("--pgp-password-file", pgp.password_file,
                    "A file with the password of --pgp-key; or set MILLRACE_PGP_PASSWORD")
        ->type_name("FILE");
    add_list(command, "--pgp-signed-by", pgp.signers, "FILE",
             "A public key that must have signed each file");
    add_list(command, "--pgp-unsigned", pgp.unsigned_names, "GLOB", "Names that need no signature");
  }

  void add_load() {
    CLI::App& load = add("load", "Load a folder of XML, JSON, CSV or Excel, with no mapping",
                         [this] { return load_command(load_, invocation_); });
    load.add_option("STAGING", load_.staging,
                    "The folder that files arrive in: a path, sftp:// or s3://")
        ->required()
        ->type_name("");
    add_load_options(load)->required();
    load.add_flag("--keep", load_.keep, "Leave the files in the staging folder");
    load.add_flag("--dry-run", load_.dry_run, "Show what would be loaded, and touch nothing");
    load.add_flag("--watch", load_.watch, "Keep loading files as they arrive")
        ->excludes("--dry-run");
  }

  void add_layout() {
    CLI::App& layout = add("layout", "Print the automatic tables as a file to edit and pin",
                           [this] { return layout_command(run_, load_.layout, invocation_); });
    add_database(layout);
    layout.add_option("--apply", load_.layout, "Change the tables to fit this layout file")
        ->type_name("FILE");
  }

  void add_export() {
    CLI::App& command = add("export", "Write the tables as Parquet, or bring that copy up to date",
                            [this] { return export_command(run_, export_, invocation_); });
    add_database(command);
    command.add_option("--to", export_.to, "Where to write; each table gets a folder there")
        ->required()
        ->type_name("DIR");
    add_list(command, "--table", export_.tables, "NAME", "A table to export, in place of all");
    add_list(command, "--as-text", export_.as_text, "TABLE.COLUMN",
             "Write a column as text, whatever its type");
    command.add_option("--duckdb", export_.duckdb, "DuckDB's program, if it is not on the PATH")
        ->type_name("FILE");
  }

  void add_database(CLI::App& command) {
    command.add_option("DB", run_.files, "The database, or a workflow that loads into it")
        ->required()
        ->expected(1)
        ->type_name("")
        ->allow_extra_args(false);
    add_list(command, "-p,--param", run_.parameters, "NAME=VALUE",
             "Set a parameter of that workflow");
  }

  void add_probe() {
    CLI::App& probe =
        add("probe", "Test, in scratch tables, whether a database can be loaded safely",
            [this] { return probe_command(run_, invocation_); });
    add_database(probe);
  }

  // For a command that takes a workflow, or the folder and the options of a `millrace load`.
  void add_feed_options(CLI::App& command) {
    command.add_option("FILE", run_.files, "The workflow file; or with --into, a staging folder")
        ->required()
        ->expected(1)
        ->type_name("")
        ->allow_extra_args(false);
    add_list(command, "-p,--param", run_.parameters, "NAME=VALUE", "Set a parameter");
    command.add_option("--param-file", run_.parameter_file, "A PowerCenter parameter file")
        ->type_name("FILE");
    CLI::App& group = *command.add_option_group("As for `millrace load`");
    add_load_options(group);
    // The --pgp options overrule a workflow's settings. The others would have no effect on it.
    for (CLI::Option* option : group.get_options()) {
      const std::string name = option->get_name();
      if (name.starts_with("--pgp-")) continue;
      option->each([this, name](const std::string& /*value*/) { load_.given_option = name; });
    }
  }

  CLI::App& add_mend(const std::string& name, FileChoice::Action action, const std::string& help) {
    CLI::App& command = add(name, help, [this, action] {
      choice_.action = action;
      return mend_command(run_, load_, choice_, invocation_);
    });
    add_feed_options(command);
    command.add_flag("--dry-run", run_.dry_run, kDryRunHelp);
    if (action == FileChoice::Action::prune) return command;
    command
        .add_option("--tasks", choice_.tasks, "Which tasks to run again: all, or only the sessions")
        ->type_name("WHICH");
    return command;
  }

  void add_mending_commands() {
    CLI::App& replay = add_mend("replay", FileChoice::Action::replay,
                                "Load archived or quarantined files again, in place of their rows");
    CLI::App& unload =
        add_mend("unload", FileChoice::Action::unload, "Take the rows of files out again");
    for (CLI::App* command : {&replay, &unload}) {
      command
          ->add_option("NAME", choice_.names,
                       "A file's name, for its latest delivery; or a pattern, for all that match")
          ->type_name("");
      command->add_option("--run", choice_.run, "The files of this run")->type_name("N");
      command
          ->add_option("--date", choice_.date,
                       "The files that left staging on this day, or from FIRST..LAST")
          ->type_name("YYYY-MM-DD");
      command->add_flag("--quarantined", choice_.quarantined, "The files in the quarantine");
    }
    unload.add_flag("--accept-gap", choice_.accepts_gap,
                    "Unload even if rows that it overwrote or shares cannot be put right");
    add_feed_options(add("verify", "Check that the ledger, the tables and the archive agree",
                         [this] { return verify_command(run_, load_, invocation_); }));
    CLI::App& rebuild = add_mend("rebuild", FileChoice::Action::rebuild,
                                 "Load from the archive what a restored or empty database lacks");
    CLI::Option* accepts = rebuild.add_flag("--accept-gap", choice_.accepts_gap,
                                            "Load nothing, and take the database as it is");
    rebuild
        .add_flag("--skip-missing", choice_.skips_missing,
                  "Go without the files that the archive lacks")
        ->excludes(accepts);
    CLI::Option* earlier =
        rebuild
            .add_flag_callback(
                "--earlier", [this] { choice_.takes_earlier = true; },
                "Also load what went into the database that came before this one")
            ->excludes(accepts);
    rebuild
        .add_flag_callback(
            "--no-earlier", [this] { choice_.takes_earlier = false; },
            "Load only what went into this database")
        ->excludes(earlier);
    add_mend("prune", FileChoice::Action::prune, "Delete old files from the archive")
        .add_option("--older-than", choice_.older_than,
                    "Delete files older than this, in place of the workflow's `keep_archive`")
        ->type_name("TIME");
  }

  // Returns --into.
  CLI::Option* add_load_options(CLI::App& load) {
    CLI::Option* into =
        load.add_option("--into", load_.into, "A SQLite file, a postgresql:// URL, or odbc:STRING")
            ->type_name("DB");
    load.add_option("--archive", load_.archive, "Where loaded files go (STAGING/archive)")
        ->type_name("DIR");
    load.add_option("--quarantine", load_.quarantine, "Where bad files go (STAGING/quarantine)")
        ->type_name("DIR");
    add_list(load, "--match", load_.match, "GLOB",
             "Names to take; unknown extensions are XML, or CSV with --delimiter");
    load.add_flag("--recursive", load_.recursive, "Also take files from subfolders");
    load.add_option("--settle", load_.settle, "How long a file may still grow after a write (60s)")
        ->type_name("TIME");
    load.add_option("--drift", load_.drift, "How tables may change: evolve, add or freeze")
        ->type_name("MODE");
    load.add_option("--layout", load_.layout,
                    "A layout file that pins the tables; `millrace layout` prints one")
        ->type_name("FILE");
    load.add_option("--duplicates", load_.duplicates,
                    "What makes a file a duplicate: name, or content to skip renamed copies too")
        ->type_name("MODE");
    load.add_option("--redelivery", load_.redelivery,
                    "What to do if a name comes again with other content: append or replace")
        ->type_name("MODE");
    load.add_option("--marker", load_.marker, "Wait for a marker file, such as .done")
        ->type_name("SUFFIX");
    load.add_flag("--strict", load_.strict, "Hold later files behind a waiting or quarantined one");
    load.add_option("--ssh-key", load_.ssh_key, "The private key for sftp://")->type_name("FILE");
    load.add_option("--known-hosts", load_.known_hosts, "A file with the SFTP server's host key")
        ->type_name("FILE");
    load.add_option("--s3-endpoint", load_.s3_endpoint, "The address of an S3 store other than AWS")
        ->type_name("URL");
    add_pgp_options(load, load_.pgp);
    add_read_options(load, load_.read);
    return into;
  }

  void add_workflow_commands() {
    CLI::App& run = add("run", "Run a workflow", [this] { return run_command(run_, invocation_); });
    CLI::App& preview = add("preview", "Show the first rows out of a step, and touch nothing",
                            [this] { return preview_command(run_, invocation_); });
    CLI::App& migrate = add("migrate", "Change the tables to fit new types, keys and names",
                            [this] { return migrate_command(run_, invocation_); });
    CLI::App& cursor = add("cursor", "Show how far delta loads have come, or rewind one",
                           [this] { return cursor_command(run_, cursor_, invocation_); });
    cursor.add_option("ACTION", cursor_.action, "show or set")
        ->required()
        ->check(CLI::IsMember({"show", "set"}).description(""))
        ->type_name("");
    for (CLI::App* command : {&run, &preview, &migrate, &cursor}) {
      command
          ->add_option(
              "FILE", run_.files,
              command == &cursor ? "The workflow file, or the database" : "The workflow file")
          ->required()
          ->expected(1)
          ->type_name("")
          ->allow_extra_args(false);
    }
    cursor.add_option("TABLE", cursor_.table, "An endpoint's table")->type_name("");
    cursor.add_option("VALUE", cursor_.value, "An earlier value, or none")->type_name("");
    preview.add_option("--step", run_.step, "The step, or SESSION.STEP")
        ->required()
        ->type_name("NAME");
    preview.add_option("-n,--limit", run_.rows, "How many rows of each stream (20)")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000).description(""));
    CLI::App& validate = add("validate", "Check workflow files, and touch nothing",
                             [this] { return validate_command(run_, invocation_); });
    validate.add_option("FILE", run_.files, "Workflow files")->required()->type_name("");
    for (CLI::App* command : {&run, &preview, &migrate, &cursor, &validate}) {
      add_list(*command, "-p,--param", run_.parameters, "NAME=VALUE", "Set a parameter");
      command->add_option("--param-file", run_.parameter_file, "A PowerCenter parameter file")
          ->type_name("FILE");
    }
    for (CLI::App* command : {&run, &preview}) add_pgp_options(*command, run_.pgp);
    run.add_flag("--watch", run_.watch, "Run again whenever files arrive");
    run.add_option("--settle", run_.settle,
                   "How long a file may still grow, in place of the workflow's `settle`")
        ->type_name("TIME");
    run.add_flag("--full-load", run_.full_load,
                 "Read REST sources whole, and remove what they no longer have")
        ->excludes("--watch");
    run.add_flag("--dry-run", run_.dry_run, kDryRunHelp)->excludes("--watch");
    migrate.add_flag("--dry-run", run_.dry_run, kDryRunHelp);

    CLI::App& init = add("init", "Print a workflow with a mapping that fits sample files",
                         [this] { return init_command(init_, invocation_); });
    init.add_option("SAMPLE", init_.samples, "Sample files, a staging folder or its archive")
        ->required()
        ->type_name("");
    add_list(init, "--match", init_.match, "GLOB", "Names to take from a folder");
    add_pgp_options(init, init_.pgp);
    add_read_options(init, init_.read);

    add("schema", "Print the workflow file's JSON Schema", [this] {
      return schema_command(markdown_, invocation_);
    }).add_flag("--markdown", markdown_, "Print the reference page instead");
  }

  void add_test() {
    CLI::App& test = add("test", "Run the tests of workflows, in scratch folders and databases",
                         [this] { return test_command(run_, test_, invocation_); });
    test.add_option("FILE", run_.files, "Workflow files")->required()->type_name("");
    add_list(test, "-p,--param", run_.parameters, "NAME=VALUE",
             "Set a parameter, unless the test does");
    test.add_option("--junit", test_.junit, "Also write the results as JUnit XML")
        ->type_name("FILE");
    test.add_option("--postgresql", test_.server,
                    "Test in scratch schemas on this server, in place of SQLite")
        ->type_name("URL");
    test.add_flag("--update", test_.update, "Write what comes out as the expected rows and files");
  }

  void add_import() {
    CLI::App& import = add("import", "Turn PowerCenter exports into workflow files",
                           [this] { return import_command(import_, invocation_); });
    import.add_option("EXPORT", import_.exports, "XML exports of workflows or mappings")
        ->required()
        ->type_name("");
    import.add_option("--to", import_.folder, "The folder for the workflow files")
        ->required()
        ->type_name("DIR");
    add_list(import, "--connection", import_.connections, "NAME=DB",
             "The database of a connection; * stands for all others");
    import.add_option("--source-dir", import_.source_dir, "Where sources and lookup files are")
        ->type_name("DIR");
    import.add_option("--target-dir", import_.target_dir, "Where target files go")
        ->type_name("DIR");
    import
        .add_option("--line-end", import_.line_end,
                    "How lines end in target files: lf or crlf (lf)")
        ->type_name("NAME")
        ->check(CLI::IsMember({"lf", "crlf"}).description(""));
  }

  void add_daemon() {
    CLI::App& daemon = add("daemon", "Watch and schedule every workflow in a folder",
                           [this] { return daemon_command(daemon_, invocation_); });
    daemon.add_option("FOLDER", daemon_.folder, "The folder of workflow files")
        ->required()
        ->type_name("");
    daemon.add_option("--max-runs", daemon_.most_runs, "How many workflows may run at once (4)")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000'000).description(""));
    daemon
        .add_option("--keep-history", daemon_.keep_history, "How long runs and logs are kept (90d)")
        ->type_name("TIME");
    daemon.add_option("--socket", daemon_.socket, "Where pmcmd connects (daemon.sock in the home)")
        ->type_name("PATH");
    daemon.add_option("--group", daemon_.group, "A group whose members may use pmcmd")
        ->type_name("NAME");
    CLI::Option* listen =
        daemon.add_option("--listen", daemon_.listen, "Serve the monitor page and the API")
            ->type_name("HOST:PORT");
    CLI::Option* certificate = daemon
                                   .add_option("--tls-cert", daemon_.certificate,
                                               "Serve HTTPS with this certificate chain, as PEM")
                                   ->type_name("FILE")
                                   ->needs(listen);
    certificate->needs(daemon.add_option("--tls-key", daemon_.key, "The private key of --tls-cert")
                           ->type_name("FILE")
                           ->needs(certificate));
    daemon
        .add_flag("--behind-tls-proxy", daemon_.behind_proxy,
                  "A proxy provides TLS, so plain HTTP is safe")
        ->needs(listen);
    add("link", "Print the link to the daemon's monitor, with its token",
        [this] { return link_command(daemon_, invocation_); })
        .add_flag("--read-only", daemon_.read_only,
                  "Give the token that can look at everything and change nothing");
    // Listed here for the help text; its flags are not CLI11's kind.
    app_.add_subcommand("pmcmd", "Control the daemon with PowerCenter's pmcmd commands");
  }

  void add_history_commands() {
    CLI::App& runs = add("runs", "List runs, or show one",
                         [this] { return runs_command(history_, invocation_); });
    runs.add_option("RUN", history_.run, "A run's number")->type_name("");
    CLI::App& files = add("files", "Show what became of files",
                          [this] { return files_command(history_, invocation_); });
    files.add_option("NAME", history_.name, "A file's name, or a pattern")->type_name("");
    files.add_option("--run", history_.run, "Only the files of this run")->type_name("N");
    files.add_option("--id", history_.file_id, "The file of the rows with this _file_id")
        ->type_name("N")
        ->excludes("NAME");
    files.add_flag("--quarantined", history_.quarantined, "Only those that were quarantined");
    files
        .add_option("--from", history_.ledger.files, "A database or a workflow, to ask its ledger")
        ->type_name("DB")
        ->expected(1)
        ->allow_extra_args(false)
        ->excludes("--run");
    add_list(files, "-p,--param", history_.ledger.parameters, "NAME=VALUE",
             "Set a parameter of that workflow");
    for (CLI::App* command : {&runs, &files}) {
      command->add_option("--workflow", history_.workflow, "Only those of this workflow")
          ->type_name("NAME");
      command->add_option("-n,--limit", history_.limit, "How many, newest first (20)")
          ->type_name("N")
          ->check(CLI::Range(1, 1'000'000'000).description(""));
    }
  }

  void add_eval() {
    CLI::App& eval = add("eval", "Print the value of an expression",
                         [this] { return eval_command(eval_, invocation_); });
    eval.add_option("EXPRESSION", eval_.expression, "The expression, in PowerCenter's language")
        ->required()
        ->type_name("");
    add_list(eval, "-p,--param", eval_.parameters, "NAME=VALUE", "Set $$NAME, as text");
    eval.add_option("--dialect", eval_.dialect, "Whose rules to follow: millrace or powercenter")
        ->type_name("NAME")
        ->check(CLI::IsMember(names_of(Dialect{})).description(""));
  }

  CLI::App app_{"Loads files that land in a folder into database tables, exactly once.",
                "millrace"};
  Invocation invocation_;
  std::function<int()> chosen_;
  std::vector<std::string> names_;
  LoadArguments load_;
  RunArguments run_;
  FileChoice choice_;
  TestArguments test_;
  CursorArguments cursor_;
  ExportArguments export_;
  DaemonArguments daemon_;
  InitArguments init_;
  ImportArguments import_;
  HistoryArguments history_;
  EvalArguments eval_;
  bool markdown_ = false;
};

}  // namespace

int run_command_line(const std::vector<std::string>& arguments, const Surroundings& surroundings) {
  try {
    const std::size_t command = arguments.size() > 2 && arguments[0] == "--home" ? 2 : 0;
    if (command < arguments.size() && arguments[command] == "pmcmd") {
      return run_pmcmd(
          {arguments.begin() + static_cast<std::ptrdiff_t>(command) + 1, arguments.end()},
          {std::cin, surroundings.out, surroundings.stop, command > 0 ? arguments[1] : "",
           MILLRACE_VERSION});
    }
    return CommandLine(surroundings).run(with_expression_last(arguments));
  } catch (const UsageError& error) {
    surroundings.err << error.what() << '\n';
    return kWrongUsage;
  } catch (const std::exception& error) {
    surroundings.err << "error: " << printable(error.what()) << '\n';
    return kFailed;
  }
}

}  // namespace millrace
