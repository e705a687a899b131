"""A real board that `treeflash flash` has set up, over its serial port."""

import numpy as np
from numpy.typing import NDArray

from treeflash.compiler.ir import Answers, Task
from treeflash.device.serial.ports import find_port
from treeflash.device.serial.session import Session
from treeflash.harness.targets.runner import Job, Run


def run(job: Job, rows: NDArray[np.float32]) -> Run:
    port = find_port(job.port)
    job.progress("Waiting for the board", 0, 0)
    with port.open() as link:
        session = Session(link, job.model.ir.id)
        answers, micros = ask_rows(job, session, rows)
    hello = session.hello
    where = f"{hello.board} ({hello.lang}) on {port.name}, a median of {np.median(micros):,.0f} us a prediction"
    if session.retries:
        where += f"; rows sent again: {session.retries:,}"
    return Run(answers, where, (hello.fault,) if hello.fault else ())


def ask_rows(job: Job, session: Session, rows: NDArray[np.float32]) -> tuple[Answers, NDArray[np.int64]]:
    """The firmware's answers, and the microseconds that each took."""
    model = job.model.ir
    n_classified = 0 if model.task is Task.REGRESS else len(model.outputs)
    classes, values = np.empty((len(rows), n_classified), np.int32), np.empty((len(rows), model.n_values))
    micros = np.empty(len(rows), np.int64)
    for position, row in enumerate(rows.astype(">f4")):
        if position % 20 == 0:
            job.progress(f"Running on {job.target}", position, len(rows))
        answer = session.ask(row.tobytes(), n_classified)
        classes[position], values[position], micros[position] = answer.classes, answer.values, answer.micros
    return Answers(classes, values), micros
