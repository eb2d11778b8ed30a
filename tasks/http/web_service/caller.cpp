#include "tasks/http/web_service/caller.h"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "tasks/expression/unicode.h"
#include "tasks/http/client/path_template.h"
#include "tasks/http/replies/inner_lists.h"
#include "tasks/http/replies/pager.h"
#include "tasks/http/web_service/record_rows.h"

namespace millrace {
namespace {

constexpr std::size_t kMostOpenBatches = 1000;
constexpr int kMostLostInARow = 10;
constexpr int kEnoughToDoubtTheRequest = 20;

// Only a list that gives rows matters.
void refuse_shortened_each(const CallSettings& settings, const Element& record) {
  if (!settings.each) return;
  std::string path;
  for (const PathStep& step : settings.each->steps) path += step.name.local.value_or("*") + "/";
  for (const Envelope::Place& place : shortened_lists_in(record, settings.paging)) {
    if (!path.starts_with(place + "/")) continue;
    throw Error(
        fmt::format("a record has only a part of its list at {}; call a path that gives the whole "
                    "list, or if a part will do, name it under `ignore` in `paging`",
                    in_quotes(place)));
  }
}

}  // namespace

// One call, over its pages. Answers are filed only at its end, since a later page may be refused.
struct Caller::Walk {
  Call call;
  Pager pager;
  std::vector<RowBatch> rows;  // by question
  std::vector<std::optional<CallFault>> faults;
  std::set<std::string> resources;        // of JSON:API, which a shifting list may give twice
  std::set<std::size_t> earlier_records;  // likewise, by their digests
  std::size_t pages = 0;
  bool has_strangers = false;  // records that answer no question
};

Caller::Caller(const CallSettings& settings, const RequestMaker& maker, const TaskContext& context)
    : settings_(settings),
      maker_(maker),
      client_(settings.service, context.stop, context.log, context.stand_ins),
      log_(context.log),
      field_was_found_(settings.fields.size()) {}

std::string Caller::folded(std::string_view id) const {
  return settings_.batch->ignores_case ? expression::fold_case(id) : std::string(id);
}

std::string Caller::ask(const RowBatch& rows, std::size_t row) {
  Call call{maker_.arguments_of(rows, row)};
  std::string group;
  for (const auto& argument : call.arguments)
    group += argument ? fmt::format("{}:{}", argument->size(), *argument) : "-";
  std::string question = fmt::format("row {}", ++rows_);
  try {
    if (settings_.batch) call.ids.push_back(maker_.id_of(rows, row));
    const std::size_t length = maker_.make(call.arguments, call.ids).url.size();
    if (settings_.batch && length > static_cast<std::size_t>(settings_.batch->max_url.value))
      throw Error("even alone, its value makes the URL longer than `max_url`");
  } catch (const Error& error) {
    answers.set_fault(question, {.reason = client_.hide(error.what())});
    return question;
  }
  // Two rows that each change something are two calls, however alike they are.
  if (settings_.batch || settings_.repeatable)
    question = group + "=" + (settings_.batch ? folded(call.ids[0]) : "");
  if (!settings_.batch && settings_.method != "GET") question += fmt::format(" {}", rows_);
  if (!answers.ask(question)) return question;
  call.questions.push_back(question);
  if (settings_.batch && !maker_.must_go_alone(call.ids[0])) {
    add_to_batch(group, std::move(call));
  } else {
    send(std::move(call));
  }
  client_.make_room();
  return question;
}

void Caller::add_to_batch(const std::string& group, Call single) {
  if (filling_.size() >= kMostOpenBatches && !filling_.contains(group)) send_batches();
  Call& batch = filling_.try_emplace(group, Call{single.arguments}).first->second;
  batch.ids.push_back(single.ids[0]);
  if (maker_.make(batch.arguments, batch.ids).url.size() >
      static_cast<std::size_t>(settings_.batch->max_url.value)) {
    batch.ids.pop_back();
    send(std::exchange(batch, std::move(single)));
    return;
  }
  batch.questions.push_back(single.questions[0]);
  if (std::ssize(batch.ids) == settings_.batch->size.value)
    send(std::move(filling_.extract(group).mapped()));
}

void Caller::send_batches() {
  for (auto& [group, batch] : std::exchange(filling_, {})) {
    send(std::move(batch));
    client_.make_room();
  }
}

void Caller::finish() {
  send_batches();
  client_.finish();
  // With nothing but refusals, the fault is likelier to be the request's or the service's.
  const bool is_misdirected =
      refusals_ > 0 && only_not_found_ && names_in_path(settings_.path).empty();
  if (!was_answered_ &&
      (lost_in_a_row_ > 0 || refusals_ >= kEnoughToDoubtTheRequest || is_misdirected))
    throw Error(last_failure_);
  warn_of_empty_fields();
}

void Caller::warn_of_empty_fields() {
  if (!has_records_ || std::exchange(has_warned_, true)) return;
  for (std::size_t field = 0; field < field_was_found_.size(); ++field) {
    if (field_was_found_[field]) continue;
    log_.warn(fmt::format("no record had a value at {}, so the field {} is NULL throughout",
                          in_quotes(settings_.fields[field].value.path.text),
                          settings_.fields[field].name));
  }
}

void Caller::send(Call call) {
  Pager pager(settings_.paging, settings_.records, maker_.make(call.arguments, call.ids));
  const std::size_t questions = call.questions.size();
  const auto walk = std::make_shared<Walk>(Walk{std::move(call), std::move(pager)});
  walk->rows.resize(questions);
  walk->faults.resize(questions);
  send_page(walk);
}

void Caller::send_page(const std::shared_ptr<Walk>& walk) {
  client_.send(*walk->pager.request(), [this, walk](const HttpReply& reply) {
    if (reply.succeeded()) {
      take_page(walk, reply);
    } else {
      take_refusal(*walk, reply);
    }
  });
}

void Caller::take_page(const std::shared_ptr<Walk>& walk, const HttpReply& reply) {
  was_answered_ = true;
  lost_in_a_row_ = 0;
  ++walk->pages;
  // A call that is made for its effect may answer anything.
  if (!settings_.batch &&
      (settings_.fields.empty() || (settings_.method != "GET" && is_blank(reply.body)))) {
    walk->rows[0].start_row({});
    for (std::size_t field = 0; field < settings_.fields.size(); ++field) walk->rows[0].add_null();
    return file_answers(*walk, reply);
  }
  try {
    take_records(*walk, reply);
  } catch (const Error& error) {
    throw Error(fmt::format("{}. {}", client_.hide(error.what()),
                            client_.describe(settings_.method, reply)));
  }
  if (walk->pager.request()) {
    send_page(walk);
  } else {
    file_answers(*walk, reply);
  }
}

void Caller::take_records(Walk& walk, const HttpReply& reply) {
  const ReplyTree tree(reply);
  Elements records = tree.records(settings_.records);
  walk.pager.take(reply, tree, records);
  const auto has_key = [&](const Element* record) {
    return !tree.select(*record, settings_.batch->key.steps).empty();
  };
  if (settings_.batch && !records.empty() && std::ranges::none_of(records, has_key)) {
    throw Error(fmt::format(
        "no record has a value at {}; correct `key` under `batch`, or have the service include it",
        in_quotes(settings_.batch->key.text)));
  }
  std::erase_if(records, [&](const Element* record) {
    return walk.pages > 1 && walk.earlier_records.contains(record->digest());
  });
  for (const Element* record : records) {
    refuse_shortened_each(settings_, *record);
    if (walk.pager.request()) walk.earlier_records.insert(record->digest());
    take_record(walk, tree, *record, reply);
  }
}

void Caller::take_record(Walk& walk, const ReplyTree& tree, const Element& record,
                         const HttpReply& reply) {
  const Element* type = record.child("type");
  const Element* id = record.child("id");
  if (tree.is_json_api() && type != nullptr && id != nullptr &&
      !walk.resources.insert(type->text + " " + id->text).second)
    return;
  std::set<std::string> keys;
  if (settings_.batch) {
    for (const Element* key : tree.select(record, settings_.batch->key.steps))
      keys.insert(folded(trim(key->text)));
  }
  walk.has_strangers |=
      settings_.batch && std::ranges::none_of(walk.call.ids, [&](const std::string& asked) {
        return keys.contains(folded(asked));
      });
  for (std::size_t question = 0; question < walk.rows.size(); ++question) {
    if (walk.faults[question] ||
        (settings_.batch && !keys.contains(folded(walk.call.ids[question]))))
      continue;
    try {
      add_record_rows(settings_, tree, record, walk.rows[question]);
    } catch (const Error& error) {
      walk.faults[question] = {reply.status, client_.hide(error.what()), client_.excerpt(reply)};
    }
  }
}

void Caller::take_refusal(Walk& walk, const HttpReply& reply) {
  const Call& call = walk.call;
  const bool is_lost = reply.status == 0 || reply.status >= 500 || reply.status == 408;
  const bool blames_rows =
      std::ranges::count(settings_.fault_statuses, reply.status, &Count::value) > 0;
  const std::string described =
      reply.status == 0 ? client_.excerpt(reply) : client_.describe(settings_.method, reply);
  if (!is_lost && walk.pages > 0)
    throw Error(
        fmt::format("{}, for page {} of a reply; check `paging`", described, walk.pages + 1));
  if (!is_lost && !blames_rows) {
    throw Error(fmt::format(
        "{}; {}", described,
        reply.status == 403
            ? "check what the credentials allow"
            : "check the request, or if it is a row's fault, add the status to `fault_statuses`"));
  }
  // Only where the path names a record does 404 say that there is no such record.
  const bool is_missing = reply.status == 404 && !names_in_path(settings_.path).empty();
  CallFault fault{reply.status,
                  is_missing ? "the service has no record for it" : "the service refused it",
                  client_.excerpt(reply), is_missing};
  last_failure_ =
      described + (is_lost ? "; see which calls took effect, and run again once the service is back"
                           : "; no request has succeeded, so check the path and the parameters");
  if (is_lost) {
    if (++lost_in_a_row_ == kMostLostInARow) throw Error(last_failure_);
    fault.reason = fmt::format(
        "the {} failed and may have taken effect; it is not `repeatable`, so it was not sent again",
        settings_.method);
  } else if (call.ids.size() > 1) {
    const auto middle = std::ssize(call.ids) / 2;
    send({call.arguments,
          {call.ids.begin() + middle, call.ids.end()},
          {call.questions.begin() + middle, call.questions.end()}});
    send({call.arguments,
          {call.ids.begin(), call.ids.begin() + middle},
          {call.questions.begin(), call.questions.begin() + middle}});
    return;
  }
  refusals_ += is_lost || is_missing ? 0 : 1;
  only_not_found_ &= reply.status == 404;
  for (const std::string& question : call.questions) answers.set_fault(question, fault);
}

void Caller::file_answers(const Walk& walk, const HttpReply& last) {
  for (std::size_t index = 0; index < walk.rows.size(); ++index) {
    const std::string& question = walk.call.questions[index];
    if (walk.faults[index]) {
      answers.set_fault(question, *walk.faults[index]);
    } else if (walk.rows[index].size() == 0) {
      // The reply is about other rows, so none of it is kept with this one.
      answers.set_fault(question,
                        {last.status,
                         walk.has_strangers ? "the reply has no record for it, but some that match "
                                              "no value; check `key` and `ignore_case`"
                                            : "the reply has no record for it",
                         "", !walk.has_strangers});
    } else {
      file_rows(question, walk.rows[index]);
    }
  }
}

void Caller::file_rows(const std::string& question, const RowBatch& rows) {
  has_records_ = true;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    answers.add_row(question, rows, row);
    for (std::size_t field = 0; field < field_was_found_.size(); ++field) {
      if (!rows.column(field).is_null(row)) field_was_found_[field] = true;
    }
  }
}

}  // namespace millrace
