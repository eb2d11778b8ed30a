#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tasks/interface/delivery.h"
#include "tasks/rows/effects.h"
#include "tasks/system/byte_stream.h"
#include "tasks/system/limits.h"
#include "tasks/system/stop.h"

namespace millrace {

// A document up to this size is held in memory whole.
inline constexpr std::size_t kWholeDocumentBytes = 4 * kMiB;

// Is told the size of a plain text so far, and throws if that is too much.
using SizeLimit = std::function<void(std::uint64_t size)>;

// An opened delivery. A small one is read from its store once, however often it is read here.
class Content {
 public:
  // Borrows `buffer`, so that one thread's deliveries all use the same memory.
  Content(const Delivery& delivery, std::vector<char>& buffer, const StopFlag& stop);
  Content(const Content&) = delete;
  Content& operator=(const Content&) = delete;
  ~Content();

  const Delivery& delivery() const { return delivery_; }
  const StopFlag& stop() const { return stop_; }
  std::uint64_t size() const { return delivery_.size(); }

  // Throws Stopped once a stop is requested, which is what ends the reading of a long file.
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer);
  // The whole content; or nothing, if it is too large.
  std::string_view whole() const { return memory_; }
  // The hash of the first `length` bytes.
  std::string hash(std::uint64_t length);
  // How far the latest read went.
  std::uint64_t reached() const { return reached_; }
  // Throws DeliveryChanged if the file was written to or replaced since it was taken.
  void verify() { bytes_->verify(); }

  // The plain text of an encrypted file, which is decrypted once. Throws as decrypt_file does.
  Content& decrypted(const SizeLimit& limit);
  // Empty until that has returned.
  PlainDigest plain_digest() const;

  // Reads the content from its start.
  class Stream final : public ByteStream {
   public:
    explicit Stream(Content& content) : content_(content) {}
    std::size_t read(std::span<char> buffer) override;

   private:
    Content& content_;
    std::uint64_t offset_ = 0;
  };

  // Where steps share an archive: the members for the one that reads it now. It sees no others.
  const std::set<std::string>* chosen_members = nullptr;

 private:
  struct Decrypted;

  const Delivery& delivery_;
  const StopFlag& stop_;
  std::unique_ptr<Delivery::Bytes> bytes_;
  std::uint64_t reached_ = 0;
  std::string_view memory_;
  std::unique_ptr<Decrypted> decrypted_;
};

// One document on its way to a parser: `head`, then `rest` if there is more.
struct Document {
  std::string_view name;  // its own, without a compression suffix
  std::string_view head;
  ByteStream* rest = nullptr;
  // Set for a plain file: if its format has no end mark, it must have settled.
  const Delivery* unsealed = nullptr;
  // Set for a plain file, whose end can be looked at before `rest` has reached it.
  Content* content = nullptr;

  // For a format without an end mark. Throws StillArriving.
  void require_settled() const {
    if (unsealed != nullptr && !unsealed->settled()) throw StillArriving();
  }
  MemoryStream stream() const { return MemoryStream(head, rest); }
};

}  // namespace millrace
