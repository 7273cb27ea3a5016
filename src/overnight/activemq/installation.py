"""The user's ActiveMQ and Java, and our classes compiled against them."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from overnight.core.errors import OvernightError, UsageError

SOURCES = Path(__file__).parent / "java"
OLDEST = (5, 17)
# The official image, a habit of administrators, Debian's package and Homebrew's.
USUAL_HOMES = (
    "/opt/apache-activemq",
    "/opt/activemq",
    "/usr/share/activemq",
    "/opt/homebrew/opt/activemq/libexec",
)
_JAVAC = "jdk.compiler/com.sun.tools.javac.Main"  # Some JREs have it, without a bin/javac.
_RETRY_LOGGER = "org.apache.activemq.network.DiscoveryNetworkConnector"
_GET_ACTIVEMQ = (
    "Unpack ActiveMQ Classic from https://activemq.apache.org/components/classic/download/ "
    "and name its directory with --activemq or ACTIVEMQ_HOME"
)
_GET_JAVA = "Install a JDK, 17 or newer (apt-get install default-jdk-headless), or set JAVA_HOME"


def java_environment() -> dict[str, str]:
    """Java spells file names in its locale, and in the C locale "störes" is another directory."""
    return os.environ | {"LC_ALL": "C.UTF-8"}


@dataclass(frozen=True)
class Installation:
    java: str
    home: Path

    @classmethod
    def find(cls, home: Path | None = None) -> Installation:
        found = cls(_find_java(), (home or _find_home()).resolve())
        if not found.jars():
            raise UsageError(f"there is no ActiveMQ in {home}. {_GET_ACTIVEMQ}")
        if found.has("artemis-server"):
            raise UsageError(f"{found.home} is ActiveMQ Artemis, not Classic. {_GET_ACTIVEMQ}")
        for part in ("activemq-broker", "activemq-kahadb-store"):
            if not found.has(part):
                raise UsageError(f"{found.home} has no {part} jar. {_GET_ACTIVEMQ}")
        for jar in found.jars():
            version = re.match(r"activemq-broker-(\d+)\.(\d+)", jar.resolve().name)
            if version and (int(version[1]), int(version[2])) < OLDEST:
                raise UsageError(
                    f"{found.home} is ActiveMQ {version[1]}.{version[2]}, and "
                    f"{OLDEST[0]}.{OLDEST[1]} or newer is needed. {_GET_ACTIVEMQ}"
                )
        return found

    def jars(self) -> list[Path]:
        found = (jar for place in self._jar_directories() for jar in sorted(place.glob("*.jar")))
        return [jar for jar in found if jar.exists()]

    def _jar_directories(self) -> list[Path]:
        # Beside its lib/, a distribution has activemq-all.jar, which would repeat every class.
        lib = self.home / "lib"
        return [lib, lib / "optional"] if lib.is_dir() else [self.home]

    def has(self, part: str) -> bool:
        return any(jar.name.startswith(part) for jar in self.jars())

    def require_amqp(self) -> None:
        if not self.has("activemq-amqp"):
            raise UsageError(
                f"the ActiveMQ in {self.home} has no AMQP, which workers speak (Debian's package "
                f"leaves it out). {_GET_ACTIVEMQ}; or pass --no-amqp, for JMS clients alone"
            )

    def command(self, main_class: str) -> list[str]:
        return [
            self.java,
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:+DisplayVMOutputToStderr",
            # Whichever logger this ActiveMQ came with, it shows warnings and errors.
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            f"-Dorg.slf4j.simpleLogger.log.{_RETRY_LOGGER}=error",
            f"-Dlog4j2.configurationFile={(SOURCES / 'log4j2.properties').as_uri()}",
            f"-Dlog4j.configuration={(SOURCES / 'log4j.properties').as_uri()}",
            "-cp",
            os.pathsep.join([str(self._classes()), self._libraries()]),
            main_class,
        ]

    def _libraries(self) -> str:
        return os.pathsep.join(str(place / "*") for place in self._jar_directories())

    def _classes(self) -> Path:
        """Compiled once for each ActiveMQ, since 5 and 6 differ in their JMS package."""
        sources = sorted(SOURCES.glob("*.java"))
        recipe = hashlib.sha256(str(Path(self.java).resolve()).encode())
        for jar in self.jars():
            recipe.update(f"{jar.resolve()} {jar.stat().st_size}".encode())
        for source in sources:
            recipe.update(source.read_bytes())
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "overnight"
        classes = cache / f"activemq-{recipe.hexdigest()[:16]}"
        if classes.is_dir():
            return classes
        try:
            cache.mkdir(parents=True, exist_ok=True)
            scratch = tempfile.TemporaryDirectory(dir=cache)
        except OSError as error:
            raise UsageError(
                f"cannot write to {cache} ({error.strerror}). "
                "Set XDG_CACHE_HOME to a directory that can be written"
            ) from None
        with scratch:
            self._compile(sources, output := Path(scratch.name) / "classes")
            with suppress(OSError):  # Another process was quicker.
                output.rename(classes)
        return classes

    def _compile(self, sources: list[Path], output: Path) -> None:
        compiler = [self.java, "-XX:TieredStopAtLevel=1", "-m", _JAVAC]
        libraries = os.pathsep.join(map(str, self.jars()))
        options = ["-proc:none", "-nowarn", "-cp", libraries, "-d", str(output)]
        run = subprocess.run(
            [*compiler, *options, *sources], capture_output=True, text=True, env=java_environment()
        )
        if not run.returncode:
            return
        said = run.stdout + run.stderr
        if "jdk.compiler not found" in said or "Unrecognized option: -m" in said:
            raise UsageError(f"{self.java} has no compiler: it is a JRE, or too old. {_GET_JAVA}")
        if "class file has wrong version" in said:
            raise UsageError(f"{self.java} is too old for the ActiveMQ in {self.home}. {_GET_JAVA}")
        first_lines = "\n".join(said.splitlines()[:12])
        raise OvernightError(f"cannot compile against the ActiveMQ in {self.home}:\n{first_lines}")


def _find_java() -> str:
    if java_home := os.environ.get("JAVA_HOME"):
        if java := shutil.which("java", path=Path(java_home) / "bin"):
            return java
        raise UsageError(f"JAVA_HOME is {java_home}, which has no bin/java. {_GET_JAVA}")
    if java := shutil.which("java"):
        return java
    raise UsageError(f"ActiveMQ needs Java, and none was found. {_GET_JAVA}")


def _find_home() -> Path:
    script = shutil.which("activemq")
    beside_script = [Path(script).resolve().parent.parent] if script else []
    for home in [*beside_script, *map(Path, USUAL_HOMES)]:
        if any(home.glob("lib/activemq-broker*.jar")):
            return home
    raise UsageError(f"no ActiveMQ was found. {_GET_ACTIVEMQ}")
