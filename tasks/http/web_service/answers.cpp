#include "tasks/http/web_service/answers.h"

namespace millrace {

using sqlite::Blob;

Answers::Answers() {
  database_.execute(
      "PRAGMA journal_mode = OFF; CREATE TABLE questions (question BLOB PRIMARY KEY, status, "
      "reason, body, is_missing) WITHOUT ROWID;"
      "CREATE TABLE answers (question BLOB, row BLOB); CREATE INDEX by_question ON answers "
      "(question); BEGIN");
}

bool Answers::ask(const std::string& question) {
  database_.run("INSERT OR IGNORE INTO questions (question) VALUES (?)", Blob{question});
  return database_.changes() > 0;
}

void Answers::add_row(const std::string& question, const RowBatch& rows, std::size_t row) {
  packed_.clear();
  rows.pack_row(row, packed_);
  database_.run("INSERT INTO answers VALUES (?, ?)", Blob{question}, Blob{packed_});
}

void Answers::set_fault(const std::string& question, const CallFault& fault) {
  database_.run("REPLACE INTO questions VALUES (?, ?, ?, ?, ?)", Blob{question}, fault.status,
                fault.reason, fault.body, fault.is_missing);
}

std::optional<CallFault> Answers::read(const std::string& question,
                                       const std::function<void(const RowBatch&)>& take) {
  sqlite::Statement& faults = database_.query(
      "SELECT status, reason, body, is_missing FROM questions WHERE question = ? AND reason NOT "
      "NULL",
      Blob{question});
  if (faults.next()) {
    CallFault fault{static_cast<int>(faults.integer(0)), faults.text(1), faults.text(2),
                    faults.integer(3) != 0};
    faults.reset();
    return fault;
  }
  for (sqlite::Statement& rows = database_.query(
           "SELECT row FROM answers WHERE question = ? ORDER BY rowid", Blob{question});
       rows.next();) {
    row_.clear();
    row_.unpack_row(rows.blob(0));
    take(row_);
  }
  return std::nullopt;
}

}  // namespace millrace
