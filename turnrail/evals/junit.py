"""A run as JUnit XML, which CI systems show."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from turnrail.evals.results import EvalRun

# XML 1.0 cannot hold these at all, even escaped.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ELEMENTS = {"failed": "failure", "error": "error", "skipped": "skipped"}


def junit_xml(run: EvalRun) -> str:
    totals = {
        "tests": str(len(run.results)),
        "failures": str(run.count("failed")),
        "errors": str(run.count("error")),
        "skipped": str(run.count("skipped")),
        "time": f"{sum(result.seconds for result in run.results):.3f}",
    }
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", totals, name=f"turnrail eval {run.version}")
    for result in run.results:
        test = SubElement(
            suite, "testcase", name=result.name, classname=f"evals.{run.mode}", time=f"{result.seconds:.3f}"
        )
        if result.status != "passed":
            problem = SubElement(test, _ELEMENTS[result.status], message=result.problems[0])
            problem.text = "\n".join(result.problems)
        if result.is_bad and result.outline:
            SubElement(test, "system-out").text = "\n".join(result.outline)
    indent(suites)
    body = _ILLEGAL.sub("\ufffd", tostring(suites, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n'
