"""The BenchExec tool-info module of polytick."""

import json
from collections.abc import Sequence
from typing import Any

from benchexec import result
from benchexec.tools.template import BaseTool2, UnsupportedFeatureException

COMMANDS = ("check", "prove")


class Tool(BaseTool2):
    """Runs `polytick check`, or `polytick prove` if the first option is `prove`."""

    def name(self) -> str:
        return "polytick"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("polytick"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="polytick"))

    def cmdline(
        self,
        executable: str,
        options: Sequence[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        if task.options:
            raise UnsupportedFeatureException("polytick takes no options from a task definition")
        words = list(options) if options and options[0] in COMMANDS else ["check", *options]
        given = {word.partition("=")[0] for word in words}
        for option, limit in ("--threads", rlimits.cpu_cores), ("--memory", rlimits.memory):
            if limit and option not in given:
                words += [option, str(limit)]
        if "--json" not in given:
            words.append("--json")
        return [executable, *words, task.single_input_file]

    def determine_result(self, run: BaseTool2.Run) -> str:
        report = read_report(run.output)
        if run.exit_code.value not in (0, 1, 3) or "results" not in report:
            return result.RESULT_ERROR
        verdicts = {entry["verdict"] for entry in report["results"]}
        if "violated" in verdicts:
            return result.RESULT_FALSE_PROP
        # `bounded` is no proof, though its exit status may be 0.
        return result.RESULT_TRUE_PROP if verdicts == {"proved"} else result.RESULT_UNKNOWN

    def get_value_from_output(self, output: BaseTool2.RunOutput, identifier: str) -> str | None:
        value = read_report(output).get("stats", {}).get(identifier)
        return None if value is None else str(value)


def read_report(output: BaseTool2.RunOutput) -> dict[str, Any]:
    """The JSON object in the output, which has standard error mixed in; empty if there is none."""
    text = "\n" + output.text
    try:
        report: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("\n{") + 1)[0]
    except ValueError:
        return {}
    return report
