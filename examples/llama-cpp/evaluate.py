"""Counts valid answers and tokens a second under each sampler. Run `build` first."""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jsonschema import Draft202012Validator

CASES = Path(__file__).parents[1] / "generate/evaluate/src/cases.txt"
BASELINE = "unconstrained"


@dataclass
class Case:
    question: str
    schema: str


@dataclass
class Answer:
    """One arm's answer to one case. The times cover the steps that all arms took."""

    output: list[int]
    stopped: bool
    overridden: bool
    error: str
    setup_seconds: float
    model_seconds: list[float]
    sampler_seconds: list[float]

    def steps(self) -> int:
        return len(self.model_seconds)

    def sampling_seconds(self) -> float:
        return self.setup_seconds + sum(self.sampler_seconds)

    def seconds(self) -> float:
        return self.sampling_seconds() + sum(self.model_seconds)


Answers = dict[str, Answer]


def read_cases() -> list[Case]:
    blocks = CASES.read_text(encoding="utf-8").strip().split("\n\n")
    return [Case(*block.split("\n")) for block in blocks]


def race(folder: Path, threads: int, cases: list[Case]) -> Iterator[Answers]:
    command: list[str | Path] = [folder.resolve() / "race", folder / "model.gguf", str(threads)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        for case in cases:
            process.stdin.write(json.dumps(vars(case)).encode() + b"\n")
            process.stdin.flush()
            line = process.stdout.readline() or sys.exit(f"race ended with {process.wait()}")
            yield {arm: Answer(**fields) for arm, fields in json.loads(line).items()}


def fault_in(answer: Answer, case: Case) -> str | None:
    if answer.error or not answer.stopped:
        return answer.error or "cut off"
    try:
        document = json.loads(bytes(answer.output).decode())
    except ValueError as error:
        return str(error)
    formats = Draft202012Validator.FORMAT_CHECKER
    validator = Draft202012Validator(json.loads(case.schema), format_checker=formats)
    return next((error.message for error in validator.iter_errors(document)), None)


def relative_speed(arm: str, timed: list[Answers]) -> str:
    """The arm's speed against the baseline's, with twice the standard error over the cases."""
    pairs = [(answers[BASELINE].seconds(), answers[arm].seconds()) for answers in timed]
    total = sum(own for _, own in pairs)
    ratio = sum(baseline for baseline, _ in pairs) / total
    error = math.hypot(*(baseline - ratio * own for baseline, own in pairs)) / total
    return f"{ratio - 1:+.2%} ± {2 * error:.2%}"


def print_table(results: list[Answers], valid: dict[str, int]) -> None:
    timed = [answers for answers in results if not any(a.error for a in answers.values())]
    steps = sum(answers[BASELINE].steps() for answers in timed)
    print(f"\nEach arm is timed for {steps} tokens, on the {len(timed)} cases that all can run.\n")
    print("| Sampler | Valid | Tokens a second | Against unconstrained | Sampling, µs a token |")
    print("|---|---|---|---|---|")
    for arm in results[0]:
        count = "" if arm == BASELINE else f"{valid[arm]} of {len(results)}"
        if overridden := sum(answers[arm].overridden for answers in results):
            count += f", {overridden} ended by the budget"
        speed = steps / sum(answers[arm].seconds() for answers in timed)
        relative = "" if arm == BASELINE else relative_speed(arm, timed)
        sampling = sum(answers[arm].sampling_seconds() for answers in timed) / steps
        print(f"| {arm} | {count} | {speed:.2f} | {relative} | {sampling * 1e6:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that `build` filled")
    parser.add_argument("--cases", type=int, help="run only the first few cases")
    parser.add_argument("--threads", type=int, default=1, help="the model's threads (default: 1)")
    arguments = parser.parse_args()

    cases = read_cases()[: arguments.cases]
    results: list[Answers] = []
    valid: dict[str, int] = {}
    for case, answers in zip(cases, race(arguments.folder, arguments.threads, cases), strict=True):
        results.append(answers)
        print(f"{len(results)}. {case.question}")
        for arm, answer in answers.items():
            if arm != BASELINE:
                fault = fault_in(answer, case)
                valid[arm] = valid.get(arm, 0) + (fault is None)
                print(f"    {arm}: {fault or 'valid'}: {bytes(answer.output)!r}", flush=True)

    print_table(results, valid)
    if any(count < len(cases) for arm, count in valid.items() if arm.startswith("Maskwright")):
        sys.exit("An answer under Maskwright is not valid.")


if __name__ == "__main__":
    main()
