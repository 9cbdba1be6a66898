"""The tools that sonde is compared with."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from .places import BUILD, ROOT, UnavailableError


@dataclass
class Peer:
    """A program, or any file by its full path, and the one package that it comes from.

    It stands for its path, so it can be a word of a command.
    """

    program: str
    apt: str | None = None
    conda: str | None = None  # as in "samply=0.13"
    npm: str | None = None

    may_install: ClassVar[bool] = False

    def __fspath__(self) -> str:
        if not self._path:
            raise UnavailableError(f"{Path(self.program).name} is not installed")
        return self._path

    @property
    def prefix(self) -> Path:
        """Where its package from conda-forge or npm goes."""
        return BUILD / "peers" / (self.conda or self.npm or "").replace("=", "-")

    @cached_property
    def _path(self) -> str | None:
        # The system's copy of a tool may be older than the one asked for, so it comes last.
        if self.may_install and not (self._find_on_system() if self.apt else self.prefix.exists()):
            self._install()
        return self._find_in_prefix() or self._find_on_system()

    def _find_in_prefix(self) -> str | None:
        paths = (self.prefix / folder / self.program for folder in ("bin", "node_modules/.bin", ""))
        return next((str(path) for path in paths if path.is_file()), None)

    def _find_on_system(self) -> str | None:
        return shutil.which(self.program, mode=os.F_OK)

    def _install(self) -> None:
        command: list[str | Path]
        if self.apt:
            command = [ROOT / "scripts/install-packages", "--optional", self.apt]
        elif self.conda:
            command = ["micromamba", "create", "-qy", "-p", self.prefix, "-c", "conda-forge"]
            command += ["--override-channels", self.conda]
        elif self.npm:
            command = ["npm", "install", "--silent", "--prefix", self.prefix, self.npm]
        else:
            return
        print(f"Installing {self.apt or self.conda or self.npm}", file=sys.stderr)
        try:
            subprocess.run(command, stdout=sys.stderr, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"Cannot install {self.program}: {error}", file=sys.stderr)
