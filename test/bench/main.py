"""Run the benchmarks named, or all of them: make bench [BENCH=selection]"""

import sys

from bench import analysis, audit, cancel, changes, engine, job, remote, review, selection, tables
from harness.postgres import psql

BENCHMARKS = {
    "job": job.run,
    "selection": selection.run,
    "reading": selection.run_reading,
    "command": selection.run_command,
    "analysis": analysis.run,
    "growth": analysis.run_growth,
    "changes": changes.run,
    "audit": audit.run,
    "tables": tables.run,
    "reladiff": tables.run_reladiff_cases,
    "scale": tables.run_scale,
    "remote": remote.run,
    "engine": engine.run,
    "engine-scale": engine.run_scale,
    "profiles": review.run_profiles,
    "preview": review.run_preview,
    "cancel": cancel.run,
}


def main() -> None:
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"no benchmark {', '.join(unknown)}: choose from {', '.join(BENCHMARKS)}")
    psql("CREATE EXTENSION dbt_state")
    # The standby would only compete for the processors.
    psql("SELECT pg_promote()", "--port=5435")
    print(psql("SELECT version()"))
    for name in names:
        BENCHMARKS[name]()


if __name__ == "__main__":
    main()
