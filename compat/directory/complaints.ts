/** Kafka repairs a bad index, snapshot or log tail by itself, and only its log shows that it had to. */
const REPAIR = /^INFO .*(corrupt|rebuilding ind|-stray|invalid bytes|orphaned)/i;

/** Kafka logs this at every start. Whatever it finds amiss in the metadata log, it adds to the same line. */
const ROUTINE = /^WARN QuorumController \[.*\] Performing controller activation\.$/;

/**
 * Kafka's controller may try to register with itself before it is active, and then tries again. This error has nothing
 * to do with the directory's files.
 */
const EARLY_REGISTRATION =
  /^ERROR ControllerApis .*apiKey=CONTROLLER_REGISTRATION.*\r?\n.*NotControllerException.*/gm;

/**
 * After a kill, the metadata still names this broker as leader until the controller fences it, which may interrupt a
 * coordinator's first load.
 */
const DEPOSED_WHILE_LOADING =
  /^ERROR CoordinatorRuntime .* Failed to load metadata from \S+ with epoch \d+ due to Stopped loading records .* is no longer the leader.*/gm;

/** Kafka's controller logs this when one of its steps takes over 2 s, as on a busy machine. */
const SLOW_STEP =
  /^ERROR EventPerformanceMonitor .* Exceptionally slow controller event \S.* took \d+ ms\.$/gm;

/** Returns the lines of Kafka's log that are warnings or errors, or that report a repair. */
export function complaintsIn(log: string): string[] {
  return log
    .replace(EARLY_REGISTRATION, '')
    .replace(DEPOSED_WHILE_LOADING, '')
    .replace(SLOW_STEP, '')
    .split(/\r?\n/)
    .filter((line) => REPAIR.test(line) || (/^(WARN|ERROR|FATAL) /.test(line) && !ROUTINE.test(line)));
}
