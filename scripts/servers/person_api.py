#!/usr/bin/python3
"""A stand-in for a university's Person API on 127.0.0.1, with made-up people.

The ids UW000001 to UW899999 are known. Other ids of letters and digits match nobody, and any other
id gets a request refused. The client is `demo`, with the secret in PERSON_CLIENT_SECRET.
"""

import argparse
import base64
import json
import os
import re
import secrets
import socket
import threading
import time
from collections import Counter, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

Json = dict[str, Any]
FIRST_NAMES = ["Ada", "Björn", "Chen", "Dara", "Élise", "Farid", "Gus"]
LAST_NAMES = ["Example", "Sample", "O'Test", "Muster", "Ejemplo"]
MOST_VALUES = 10
PEOPLE_PER_DEPARTMENT = 25


def link(resource: Json) -> Json:
    return {"type": resource["type"], "id": resource["id"]}


def person(number: int) -> tuple[Json, dict[str, list[Json]]]:
    """A person, and what each value of `include` adds."""
    identifiers = [{"type": "identifiers", "id": f"{number}-{name}",
                    "attributes": {"name": name, "value": value}}
                   for name, value in (("netId", f"user{number}"), ("pvi", f"UW{number:06d}"))]
    shares = [{"type": "costAllocations", "id": f"{number}-{fund}",
               "attributes": {"fund": fund, "percent": percent}}
              for fund, percent in (("101", 60), ("144", 40))]
    job = {"type": "jobs", "id": str(number),
           "attributes": {"department": f"D{number // PEOPLE_PER_DEPARTMENT}"},
           "relationships": {"costAllocations": {"data": [link(share) for share in shares]}}}
    resource = {"type": "people", "id": str(number),
                "attributes": {"firstName": FIRST_NAMES[number % len(FIRST_NAMES)],
                               "lastName": LAST_NAMES[number % len(LAST_NAMES)]},
                "relationships": {"identifiers": {"data": [link(each) for each in identifiers]},
                                  "jobs": {"data": [link(job)]}}}
    return resource, {"identifiers": identifiers, "jobs": [job],
                      "jobs.costAllocations": [job, *shares]}


class Refusal(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status = status
        self.body = {"errors": [{"status": status, "title": "Refused", "detail": detail}]}


def numbers_for(query: dict[str, str]) -> list[int]:
    by_department = "filter[jobs.department]" in query
    by_pvi = query.get("filter[identifiers.name]") == "pvi"
    values = re.split(r"(?<!\\),", query.get(
        "filter[jobs.department]" if by_department else "filter[identifiers.value]", "").upper())
    if len(values) > MOST_VALUES:
        raise Refusal(400, f"a filter takes at most {MOST_VALUES} values")
    numbers: set[int] = set()
    for value in values:
        if not re.fullmatch(r"([A-Z0-9]|\\,)+", value):
            raise Refusal(400, f"{value} is not a valid value")
        if by_department and re.fullmatch(r"D\d+", value):
            first = int(value[1:]) * PEOPLE_PER_DEPARTMENT
            numbers.update(range(first, first + PEOPLE_PER_DEPARTMENT))
        elif by_pvi and re.fullmatch(r"UW[0-8]\d{5}", value):
            numbers.add(int(value[2:]))
    return sorted(numbers, reverse=True)  # never the order that they were asked in


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.options = options
        self.lock = threading.Lock()
        self.counts: Counter[str] = Counter()
        self.tokens: dict[str, float] = {}
        self.recent: deque[float] = deque()

    def admit(self, authorization: str) -> bool:
        """Returns False if the connection is to be dropped."""
        with self.lock:
            now = time.monotonic()
            self.counts["requests"] += 1
            while self.recent and self.recent[0] <= now - self.options.period:
                self.recent.popleft()
            if self.tokens.get(authorization, 0) < now:
                raise Refusal(401, "the token is not valid")
            if len(self.recent) >= self.options.quota:
                raise Refusal(429, "the quota is used up")
            self.recent.append(now)
            drop_every: int = self.options.drop_every
            return drop_every == 0 or self.counts["requests"] % drop_every != 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Server

    def setup(self) -> None:
        super().setup()
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.server.counts["connections"] += 1

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(self, status: int, body: Json, kind: str = "application/json") -> None:
        data = json.dumps(body).encode()
        self.server.counts[str(status)] += 1
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode())
        client = base64.b64encode(f"demo:{os.environ['PERSON_CLIENT_SECRET']}".encode()).decode()
        if self.path != "/oauth/token" or form.get("grant_type") != ["client_credentials"]:
            return self.reply(400, {"error": "invalid_request"})
        if self.headers["Authorization"] != f"Basic {client}":
            return self.reply(401, {"error": "invalid_client"})
        token = "token-" + secrets.token_hex(12)
        self.server.counts["tokens"] += 1
        self.server.tokens[f"Bearer {token}"] = time.monotonic() + self.server.options.token_life
        self.reply(200, {"access_token": token, "token_type": "bearer", "expires_in": 3600})

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/counts":
            return self.reply(200, dict(self.server.counts))
        try:
            if not self.server.admit(self.headers["Authorization"]):
                self.close_connection = True
                return
            if url.path != "/people":
                raise Refusal(404, "there is no such resource")
            time.sleep(self.server.options.latency)
            query = {name: values[0] for name, values in parse_qs(url.query).items()}
            self.reply(200, self.page(query), "application/vnd.api+json")
        except Refusal as refusal:
            self.reply(refusal.status, refusal.body, "application/vnd.api+json")

    def page(self, query: dict[str, str]) -> Json:
        numbers = numbers_for(query)
        start = int(query.get("page[after]", 0))
        end = start + int(query.get("page[size]", self.server.options.page_size))
        people = [person(number) for number in numbers[start:end]]
        included = {(each["type"], each["id"]): each for _, related in people
                    for name in query.get("include", "").split(",")
                    for each in related.get(name, [])}
        following = "/people?" + urlencode(query | {"page[after]": str(end)})
        return {"data": [resource for resource, _ in people], "included": list(included.values()),
                "links": {"next": following if end < len(numbers) else None}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url_file", type=Path, help="gets the server's URL once it listens")
    parser.add_argument("--latency", type=float, default=0, help="seconds for each reply")
    parser.add_argument("--quota", type=int, default=1000, help="requests in any period")
    parser.add_argument("--period", type=float, default=60)
    parser.add_argument("--page-size", type=int, default=100)
    parser.add_argument("--token-life", type=float, default=3600,
                        help="seconds after which a token is refused, whatever was promised")
    parser.add_argument("--drop-every", type=int, default=0, help="hangs up on every Nth request")
    options = parser.parse_args()
    server = Server(options)
    options.url_file.write_text(f"http://127.0.0.1:{server.server_port}")
    server.serve_forever()


if __name__ == "__main__":
    main()
