"""Reads what iprof's reports say."""

import csv


def problems(report):
    return {problem["kind"]: problem["count"] for problem in report["problems"]}


def zone_named(report, name):
    (zone,) = [zone for zone in report["zones"] if zone["name"] == name]
    return zone


def calls_in_csv(text):
    _, header, *rows = csv.reader(text.splitlines())
    assert header == ["name", "self (ms)", "hier (ms)", "calls"]
    return {name: int(calls) for name, _, _, calls in rows}


def paths_in_folded(text):
    """Each "channel;outer;inner"."""
    return {line.rpartition(" ")[0] for line in text.splitlines()}
