"""The Optuna study on disk. It holds finished work only, so a kill leaves nothing half done."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from sqlalchemy.exc import SQLAlchemyError

from active_perception_ros.errors import InputError

STUDY_NAME = "study.sqlite3"


@contextmanager
def open_study(folder: Path, inputs: dict[str, Any]) -> Iterator[optuna.Study]:
    """Goes on with the folder's study if that had the same `inputs`, which must be JSON."""
    path = folder / STUDY_NAME
    remedy = f"choose another --out, or delete {path}"
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    folder.mkdir(parents=True, exist_ok=True)
    with _alone_in(folder):
        try:
            # A URL would give a meaning to any ? or % in the path.
            connect = {"creator": lambda: sqlite3.connect(path)}
            storage = optuna.storages.RDBStorage(f"sqlite:///{STUDY_NAME}", connect)
            study = optuna.create_study(storage=storage, study_name="tune", load_if_exists=True)
        except (SQLAlchemyError, RuntimeError):
            raise InputError(f"{path} is not a study that can be read; {remedy}") from None
        has_runs = study.user_attrs.keys() - {"inputs"}
        earlier = study.user_attrs.get("inputs", {}) if has_runs else inputs
        if changed := [name for name in inputs if inputs[name] != earlier.get(name)]:
            raise InputError(
                f"{folder} holds a study that differs in its {', '.join(changed)}; {remedy}"
            )
        study.set_user_attr("inputs", inputs)
        yield study


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """The lock dies with the process, however that ends."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another tune is at work in {folder}; choose another --out") from None
        yield
    finally:
        os.close(handle)
