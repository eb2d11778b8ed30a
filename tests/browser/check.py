"""Plays each story in real Chromium, on this machine's files and on the servers.

Usage: check.py [--shots FOLDER] [WORD...]
With --shots, it leaves a screenshot of every view there. Words choose stories and sites by name.
"""
import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor

from driving import operator_at
from mapping import strange_mapping, two_workers
from morning import morning
from sites import LocalSite, ServerSite
from troubles import troubled_day

PLAYS = [(story, site) for story in (troubled_day, strange_mapping, morning)
         for site in (ServerSite, LocalSite)] + [(two_workers, ServerSite)]
# A story mostly waits for the page's next look at the daemon, so several fit on one core.
AT_ONCE = 3


def play(story, site, shots):
    start = time.monotonic()
    with operator_at(site, shots) as operator:
        story(operator)
    print(f"{story.__name__} ({site.name}) passed in {time.monotonic() - start:.0f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--shots")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    chosen = [(story, site) for story, site in PLAYS
              if set(options.words) <= {story.__name__, site.name}]
    if not chosen:
        parser.error("no story and site have those names")
    os.environ["no_proxy"] = "*"
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for outcome in [pool.submit(play, *each, options.shots) for each in chosen]:
            outcome.result()


main()
