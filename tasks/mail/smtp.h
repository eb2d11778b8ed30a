#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/core/stop.h"

namespace millrace {

struct MailServer {
  std::string url;                  // smtp://host:port or smtps://host:port
  std::optional<bool> require_tls;  // empty: unless the host is this machine
  std::string user;
  std::string password;
  std::string ca_file;
};

struct Mail {
  std::string from;
  std::vector<std::string> to;
  std::string subject;
  std::string body;
  std::vector<std::string> attachments;  // paths
};

// Throw Error with the remedy. An address is a bare name@host, so it cannot add a header.
void check_mail_address(const std::string& address);
void check_mail_url(const std::string& url);

// Throws Error unless the server accepted the mail for every recipient, or Stopped.
void send_mail(const MailServer& server, const Mail& mail, const StopFlag& stop);

}  // namespace millrace
